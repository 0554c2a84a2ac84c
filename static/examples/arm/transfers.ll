; title: Several words in one access
; look: Neighbouring loads and stores merge, and the small `memcpy` becomes `ldm` and `stm`.
; pass: arm-ldst-opt, arm-block-copy
target triple = "armv7a-linux-gnueabihf"

define i32 @sum_and_copy(ptr %from, ptr %to) {
  %second = getelementptr i32, ptr %from, i32 1
  %third = getelementptr i32, ptr %from, i32 2
  %a = load i32, ptr %from
  %b = load i32, ptr %second
  %c = load i32, ptr %third
  %ab = add i32 %a, %b
  %sum = mul i32 %ab, %c
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 32, i1 false)
  ret i32 %sum
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
