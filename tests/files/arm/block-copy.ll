; test: compile --target arm
; IMPROVES: arm-block-copy instructions
; EXIT: 19

@from = global [9 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9]
@to = global [9 x i32] zeroinitializer

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

; CHECK-LABEL: aligned:
; CHECK: ldm r1!, [[FIRST:\{.*\}]]
; CHECK-NEXT: stm r0!, [[FIRST]]
; CHECK-NEXT: ldm r1!
; CHECK-NEXT: stm r0!
define void @aligned(ptr %to, ptr %from) noinline {
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 32, i1 false)
  ; ^ REMARK: done arm-block-copy: {{.*}}4 words are copied by one `ldm` and one `stm`
  ret void
}

; CHECK-LABEL: unaligned:
; CHECK-NOT: ldm
; CHECK: main:
define void @unaligned(ptr %to, ptr %from) noinline {
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 12, i1 false)
  ; ^ REMARK: missed arm-block-copy: {{.*}}need addresses that are aligned to 4 bytes
  ret void
}

define i32 @main() {
  call void @aligned(ptr @to, ptr getelementptr (i32, ptr @from, i32 1))
  call void @unaligned(ptr getelementptr (i8, ptr @to, i32 1), ptr getelementptr (i8, ptr @from, i32 21))
  %a = load i32, ptr @to
  %b = load i32, ptr getelementptr (i32, ptr @to, i32 2)
  %c = load i32, ptr getelementptr (i32, ptr @to, i32 7)
  %d = load i32, ptr getelementptr (i32, ptr @to, i32 8)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %all = add i32 %ab, %cd
  ret i32 %all
}
