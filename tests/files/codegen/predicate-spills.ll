; test: compile

; Predicates do not survive a call, so they wait in general registers, not on the stack.
; CHECK: r[[HOME:[0-9]+]] = p{{[0-3]}}
; CHECK: call pause
; CHECK: p{{[0-3]}} = r[[HOME]]
; REMARK: in registers of another class
declare void @pause()

define i32 @f(float %a, float %b, i1 %go) {
entry:
  %less = fcmp olt float %a, %b
  br label %loop
loop:
  %flag = phi i1 [ %less, %entry ], [ %other, %loop ]
  call void @pause()
  %other = xor i1 %flag, %go
  br i1 %flag, label %loop, label %done
done:
  ret i32 0
}
