; test: compile
; test: compile -O0
declare void @take(i32, i64, i32, i64, i32)
declare void @print(ptr, ...)

; A pair starts at an even register, and the register that it skips stays unused.
; CHECK-LABEL: pairs:
; CHECK-DAG: r3:2 = combine(#0,#2)
; CHECK-DAG: r4 = #3
; CHECK-DAG: memd(r29+#0) =
; CHECK-DAG: memw(r29+#8) = #5
define void @pairs() {
  call void @take(i32 1, i64 2, i32 3, i64 4, i32 5)
  ret void
}

; Variadic arguments go on the stack. One passed by value keeps its own alignment and takes at least 8 bytes.
; CHECK-LABEL: variadic:
; CHECK-DAG: memw(r29+#0) = #1
; CHECK-DAG: memw(r29+#12) = #2
; CHECK-DAG: memw(r29+#28) = #3
define void @variadic(ptr %format, ptr %p) {
  call void (ptr, ...) @print(ptr %format, i32 1, ptr byval([3 x i8]) align 1 %p, i32 2, ptr byval([3 x i32]) align 4 %p, i32 3)
  ret void
}

; CHECK-LABEL: seventh:
; CHECK-NOT: allocframe
; CHECK: r0 = memw(r29+#0)
define i32 @seventh(i32, i32, i32, i32, i32, i32, i32 %g) {
  ret i32 %g
}
