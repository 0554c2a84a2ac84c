; test: compile --stop-after cse
; IMPROVES: cse instructions
define i32 @forwarded(ptr noalias %p, ptr %q, i32 %x) {
  %byte = trunc i32 %x to i8
  store i8 %byte, ptr %p
  store i32 1, ptr %q
  %back = load i8, ptr %p ; REMARK: done cse: {{removed|forwarded}}
  %word = sext i8 %back to i32
  ret i32 %word
}
; CHECK-NOT: load
; CHECK: sign_extend_low.8 v2

define i32 @may_have_changed(ptr %p, ptr %q) {
  %before = load i32, ptr %p
  store i8 1, ptr %q
  %after = load i32, ptr %p
  %difference = sub i32 %after, %before
  ret i32 %difference
}
; CHECK-COUNT-2: load

define i32 @one_call(i32 %x, i32 %y) {
  %first = udiv i32 %x, %y
  %second = udiv i32 %x, %y
  %product = mul i32 %first, %second
  ret i32 %product
}
; CHECK-COUNT-1: call @__hexagon_udivsi3
