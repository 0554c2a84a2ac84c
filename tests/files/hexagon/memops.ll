; test: compile
; IMPROVES: hexagon-memops instructions

; CHECK-LABEL: count:
; CHECK: memw(r0+#0) -= #3
define void @count(ptr %p) {
  %old = load i32, ptr %p
  %new = add i32 %old, -3
  store i32 %new, ptr %p ; REMARK: done hexagon-memops:
  ret void
}

; The store between may change the loaded byte, so the load cannot wait.
; CHECK-LABEL: disturbed:
; CHECK-NOT: +=
; CHECK: jumpr r31
define void @disturbed(ptr %p, ptr %q, i8 %x) {
  %old = load i8, ptr %p
  store i8 0, ptr %q
  %new = add i8 %old, %x
  store i8 %new, ptr %p
  ret void
}
