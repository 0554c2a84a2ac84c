; test: compile
; IMPROVES: machine-cp packets
declare void @pause(i32)

; `%y` must be copied to a register that the call keeps, but the product need not wait for that.
; CHECK: mpyi(r1,r1)
; REMARK: done machine-cp:
define i32 @kept(i32 %x, i32 %y) {
  %square = mul i32 %y, %y
  %fourth = mul i32 %square, %square
  call void @pause(i32 %fourth)
  ret i32 %y
}
