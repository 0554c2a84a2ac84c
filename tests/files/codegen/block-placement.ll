; test: compile --prefix ON
; test: compile --disable-pass block-placement --prefix OFF
declare void @rare()
declare void @usual()

; The unlikely call moves out of the way, so that the usual path takes no branch.
; ON-REMARK: done block-placement: reordered the blocks
; ON-CHECK: call usual
; ON-CHECK: call rare
; OFF-CHECK: call rare
; OFF-CHECK: call usual
define void @f(i32 %state) {
entry:
  %odd = icmp slt i32 %state, 0
  br i1 %odd, label %unlikely, label %likely, !prof !0
unlikely:
  call void @rare()
  br label %likely
likely:
  call void @usual()
  call void @usual()
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 1000}
