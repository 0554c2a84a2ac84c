; test: compile --target arm --cpu cortex-a15 --prefix A15
; test: compile --target arm --cpu cortex-a9 --prefix A9
; EXIT: 12

@reals = global [3 x float] [float 9.0, float 16.0, float 25.0]

; Each load would wait for the square root of the trip before, which wrote the same `d` register.
; CHECK-LABEL: roots:
; A15-CHECK: vmov.f64 d0, #0.5
; A15-CHECK-NEXT: vldr s0
; A9-CHECK-NOT: #0.5
; CHECK: vsqrt.f32 s0
; A15-REMARK: done break-false-deps: {{.*}}all of `d0` is overwritten first
define void @roots(ptr %from, ptr %end) noinline #0 {
entry:
  br label %next
next:
  %p = phi ptr [ %from, %entry ], [ %after, %next ]
  %x = load float, ptr %p
  %root = call float @llvm.sqrt.f32(float %x)
  store float %root, ptr %p
  %after = getelementptr float, ptr %p, i32 1
  %more = icmp ne ptr %after, %end
  br i1 %more, label %next, label %done
done:
  ret void
}

; A15-REMARK: missed break-false-deps: {{.*}}the other half is in use
define float @other_half_lives(float %x, ptr %p) noinline #0 {
  %root = call float @llvm.sqrt.f32(float %x)
  store volatile float %root, ptr %p
  %y = load volatile float, ptr %p
  %r = fadd float %root, %y
  ret float %r
}

define i32 @main() {
  call void @roots(ptr @reals, ptr getelementptr (float, ptr @reals, i32 3))
  %four = load float, ptr getelementptr (float, ptr @reals, i32 1)
  %five = load float, ptr getelementptr (float, ptr @reals, i32 2)
  %three = load float, ptr @reals
  %again = call float @other_half_lives(float %four, ptr @reals)
  %eight = fadd float %five, %three
  %sum = fadd float %again, %eight
  %r = fptosi float %sum to i32
  ret i32 %r
}

declare float @llvm.sqrt.f32(float)
attributes #0 = { "target-features"="+neon" }
