; test: compile --stop-after dce
define internal i32 @take(ptr byval(i32) %copy) alwaysinline {
  %x = load i32, ptr %copy
  store i32 0, ptr %copy
  ret i32 %x
}

define internal i32 @again(i32 %x) alwaysinline {
  %y = call i32 @again(i32 %x)
  ret i32 %y
}

define i32 @caller(ptr %p) {
  %x = call i32 @take(ptr byval(i32) %p) ; REMARK: done inline: inlined `@take`
  %y = call i32 @again(i32 %x)
  ret i32 %y
}
; REMARK: `@again` was not inlined: it calls itself
; CHECK-LABEL: @caller
; CHECK-NOT: store
; CHECK: load i32, ptr %p
; CHECK-NEXT: call i32 @again

define i32 @forward(ptr %next) alwaysinline {
  %r = musttail call i32 %next(ptr %next)
  ret i32 %r
}

; CHECK-LABEL: @dispatch
; CHECK: call i32 @forward
define i32 @dispatch(ptr %next) {
  %r = musttail call i32 @forward(ptr %next) ; REMARK: `@forward` was not inlined: its `musttail` call
  ret i32 %r
}
