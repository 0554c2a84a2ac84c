; title: Several words at once
; look: The copy is two pairs of `ldm` and `stm`. Stores merge only where the registers rise with the addresses.
; pass: arm-block-copy, arm-ldst-opt
target triple = "armv7a-unknown-linux-gnueabihf"

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)

define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 32, i1 false)
  ret void
}

define void @in_order(ptr %point, i32 %x, i32 %y, i32 %z) {
  %second = getelementptr i32, ptr %point, i32 1
  %third = getelementptr i32, ptr %point, i32 2
  store i32 %x, ptr %point
  store i32 %y, ptr %second
  store i32 %z, ptr %third
  ret void
}

define void @out_of_order(ptr %point, i32 %x, i32 %y) {
  %second = getelementptr i32, ptr %point, i32 1
  store i32 %y, ptr %point
  store i32 %x, ptr %second
  ret void
}
