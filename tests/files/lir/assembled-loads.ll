; test: compile --target arm
; IMPROVES: merge-accesses words
; EXIT: 9
@bytes = global [6 x i8] c"\00\01\82\03\84\05"

define i32 @big_endian(ptr %p) noinline {
  %p1 = getelementptr i8, ptr %p, i32 1
  %p2 = getelementptr i8, ptr %p, i32 2
  %p3 = getelementptr i8, ptr %p, i32 3
  %b0 = load i8, ptr %p
  %b1 = load i8, ptr %p1
  %b2 = load i8, ptr %p2
  %b3 = load i8, ptr %p3
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %w2 = zext i8 %b2 to i32
  %w3 = zext i8 %b3 to i32
  %s0 = shl i32 %w0, 24
  %s1 = shl i32 %w1, 16
  %s2 = shl i32 %w2, 8
  %upper = or i32 %s0, %s1
  %lower = or i32 %s2, %w3
  %all = or i32 %upper, %lower ; REMARK: done merge-accesses: merged the loads of the pieces
  ret i32 %all
}
; CHECK: ldr r0, [r0]
; CHECK-NEXT: rev r0, r0

; The store changes a byte that was already loaded.
define i32 @changed(ptr %p, ptr %other) noinline {
  %p1 = getelementptr i8, ptr %p, i32 1
  %b0 = load i8, ptr %p
  store i8 77, ptr %other
  %b1 = load i8, ptr %p1
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %s1 = shl i32 %w1, 8
  %both = or i32 %w0, %s1
  ret i32 %both
}

define i32 @main() {
  %p = getelementptr i8, ptr @bytes, i32 1
  %word = call i32 @big_endian(ptr %p)
  %half = call i32 @changed(ptr %p, ptr %p)
  %sum = add i32 %word, %half
  %rest = sub i32 %sum, 25331068
  ret i32 %rest
}
