; test: compile
; IMPROVES: merge-accesses instructions
define void @slices(ptr %p, i32 %x) {
  %high = lshr i32 %x, 16
  %first = trunc i32 %x to i16
  %second = trunc i32 %high to i16
  %next = getelementptr i16, ptr %p, i32 1
  store i16 %first, ptr %p, align 4
  store i16 %second, ptr %next ; REMARK: done merge-accesses: merged two 16-bit stores into one of 32 bits
  ret void
}
; CHECK: memw(r0+#0) = r1

define i32 @store_between(ptr %p, ptr %other) {
  %next = getelementptr i32, ptr %p, i32 1
  %first = load i32, ptr %p, align 8
  store i32 0, ptr %other
  %second = load i32, ptr %next ; REMARK: missed merge-accesses: 2 adjacent 32-bit loads were not merged: an access between them may alias
  %sum = add i32 %first, %second
  ret i32 %sum
}

define void @volatile_or_unaligned(ptr %p, ptr %q) {
  %p1 = getelementptr i8, ptr %p, i32 1
  %q1 = getelementptr i8, ptr %q, i32 1
  store volatile i8 1, ptr %p, align 2
  store volatile i8 2, ptr %p1
  store i8 3, ptr %q
  store i8 4, ptr %q1
  ret void
}
; CHECK-NOT: {{memd|memh}}
; CHECK-COUNT-4: memb(
