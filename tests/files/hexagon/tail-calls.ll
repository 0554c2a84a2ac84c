; test: compile
; IMPROVES: tail-calls instructions
declare i32 @next(i32)
declare i32 @many(i32, i32, i32, i32, i32, i32, i32)

; CHECK-LABEL: direct:
; CHECK-NOT: allocframe
; CHECK: jump next
define i32 @direct(i32 %x) {
  %y = add i32 %x, 1
  %r = tail call i32 @next(i32 %y) ; REMARK: done tail-calls:
  ret i32 %r
}

; CHECK-LABEL: indirect:
; CHECK: jumpr r28
define i32 @indirect(ptr %f, i32 %x) {
  %r = tail call i32 %f(i32 %x)
  ret i32 %r
}

; An argument on the stack needs the frame.
; CHECK-LABEL: stacked:
; CHECK: call many
define i32 @stacked(i32 %x) {
  %r = tail call i32 @many(i32 %x, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6)
  ret i32 %r
}
