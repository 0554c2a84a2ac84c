; test: compile --target hexagon --prefix DSP
; test: compile --target arm --prefix ARM
; Accesses that look adjacent and stay apart get a reason.
define i16 @halves(ptr %p) {
  %q = getelementptr i16, ptr %p, i32 1
  %a = load i16, ptr %p, align 4
  %b = load i16, ptr %q ; REMARK: missed merge-accesses: 2 adjacent 16-bit loads were not merged: taking the wide value apart
  %sum = add i16 %a, %b
  ret i16 %sum
}

; Here the index wraps just as the address does, so the reason is another.
define i32 @unsigned_index(ptr %p, i32 %i) {
  %j = add i32 %i, 1
  %wide_i = zext i32 %i to i64
  %wide_j = zext i32 %j to i64
  %at_i = getelementptr i32, ptr %p, i64 %wide_i
  %at_j = getelementptr i32, ptr %p, i64 %wide_j
  %a = load i32, ptr %at_i
  %b = load i32, ptr %at_j ; REMARK: 2 adjacent 32-bit loads were not merged
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @byte_index(ptr %p, i8 %i) {
  %j = add i8 %i, 1
  %wide_i = zext i8 %i to i32
  %wide_j = zext i8 %j to i32
  %at_i = getelementptr i32, ptr %p, i32 %wide_i
  %at_j = getelementptr i32, ptr %p, i32 %wide_j
  %a = load i32, ptr %at_i
  %b = load i32, ptr %at_j ; REMARK: the unsigned 8-bit index may wrap around in `%j`
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @blocks(ptr %p) {
entry:
  %a = load i32, ptr %p, align 8
  %is_zero = icmp eq i32 %a, 0
  br i1 %is_zero, label %more, label %done
more:
  %q = getelementptr i32, ptr %p, i32 1
  %b = load i32, ptr %q ; REMARK: they are in different blocks
  ret i32 %b
done:
  ret i32 %a
}

define i32 @unaligned(ptr %p) {
  %q = getelementptr i32, ptr %p, i32 1
  %a = load i32, ptr %p, align 4
  %b = load i32, ptr %q ; DSP-REMARK: known to be aligned to 4 bytes, and the wide access needs 8
  ; ^ ARM-REMARK: that is left to `arm-ldst-opt`
  %sum = add i32 %a, %b
  ret i32 %sum
}

define void @stores(ptr %p, ptr %v, i16 %x, i16 %y) {
  %q = getelementptr i16, ptr %p, i32 1
  store i16 %x, ptr %p, align 4
  store i16 %y, ptr %q ; REMARK: packing the two values would cost as much as the second store
  %w = getelementptr i8, ptr %v, i32 1
  store volatile i8 1, ptr %v, align 2
  store volatile i8 2, ptr %w ; REMARK: a volatile or atomic access must keep its size
  ret void
}

define void @barrier(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 1
  store i8 1, ptr %p, align 2
  fence seq_cst
  store i8 2, ptr %q ; REMARK: an operation with side effects lies between them
  ret void
}
