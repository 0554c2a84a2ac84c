; title: A false dependence
; look: Cortex-A15 would make each load of `s0` wait for the last square root. A cheap write to all of `d0` cuts the chain.
; pass: break-false-deps
; options: --cpu cortex-a15
target triple = "armv7a-unknown-linux-gnueabihf"

declare float @llvm.sqrt.f32(float)

define void @roots(ptr %from, ptr %end) #0 {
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

attributes #0 = { "target-features"="+neon" }
