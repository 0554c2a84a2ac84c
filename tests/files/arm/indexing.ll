; test: compile --target arm
; IMPROVES: arm-indexing instructions
; EXIT: 20

@text = global [6 x i8] c"seven\00"
@reals = global [3 x float] [float 1.5, float 2.5, float 4.0]
@words = global [4 x i32] [i32 3, i32 4, i32 0, i32 0]

; CHECK-LABEL: append:
; CHECK-NEXT: strb r1, [r0, #5]!
define ptr @append(ptr %s, i8 %c) noinline {
  %end = getelementptr i8, ptr %s, i32 5
  store i8 %c, ptr %end
  ret ptr %end
}

; CHECK-LABEL: total:
; CHECK: vldmia r0!, {s{{[0-9]+}}}
define float @total(ptr %from, ptr %end) noinline {
entry:
  br label %add
add:
  %p = phi ptr [ %from, %entry ], [ %next, %add ]
  %sum = phi float [ 0.0, %entry ], [ %new, %add ]
  %x = load float, ptr %p ; REMARK: done arm-indexing: {{.*}}folded into a post-indexed
  %new = fadd float %sum, %x
  %next = getelementptr i8, ptr %p, i32 4
  %more = icmp ne ptr %next, %end
  br i1 %more, label %add, label %done
done:
  ret float %new
}

; CHECK-LABEL: until_zero:
; CHECK: ldr {{r[0-9]+}}, [r{{[0-9]+}}], #4
define i32 @until_zero(ptr %from) noinline {
entry:
  br label %add
add:
  %p = phi ptr [ %from, %entry ], [ %next, %add ]
  %sum = phi i32 [ 0, %entry ], [ %new, %add ]
  %x = load i32, ptr %p
  %new = add i32 %sum, %x
  %next = getelementptr i8, ptr %p, i32 4
  %more = icmp ne i32 %x, 0
  br i1 %more, label %add, label %done
done:
  ret i32 %new
}

define ptr @far_step(ptr %p) noinline {
  store i16 1, ptr %p ; REMARK: missed arm-indexing: {{.*}}is beyond its range of 255
  %next = getelementptr i8, ptr %p, i32 512
  ret ptr %next
}

define i32 @main() {
  %end = call ptr @append(ptr @text, i8 0)
  %last = ptrtoint ptr %end to i32
  %length = sub i32 %last, ptrtoint (ptr @text to i32)
  %real = call float @total(ptr @reals, ptr getelementptr (i8, ptr @reals, i32 12))
  %eight = fptosi float %real to i32
  %seven = call i32 @until_zero(ptr @words)
  %some = add i32 %length, %eight
  %all = add i32 %some, %seven
  ret i32 %all
}
