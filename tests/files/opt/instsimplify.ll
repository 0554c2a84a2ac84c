; test: compile --stop-after dce
; IMPROVES: instsimplify instructions
@steps = constant { i8, [2 x i16] } { i8 1, [2 x i16] [i16 20, i16 -30] }
@weak_step = weak constant i32 5

define i32 @constants() {
  %at = getelementptr i8, ptr @steps, i32 4
  %step = load i16, ptr %at ; REMARK: this `load` always gives -30
  %wide = sext i16 %step to i32
  %third = sdiv i32 %wide, 3
  %real = sitofp i32 %third to float
  %half = fmul float %real, 0.25
  %back = fptosi float %half to i32
  ret i32 %back
}
; CHECK: ret i32 -2

define i1 @truth(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %int = zext i1 %less to i32
  %not = icmp eq i32 %int, 0
  ret i1 %not
}
; CHECK: %not = icmp sge i32 %a, %b

; The linker may replace the constant, and the division is the machine's to get wrong.
define i32 @left_alone() {
  %step = load i32, ptr @weak_step
  %never = udiv i32 1, 0
  %sum = add i32 %step, %never
  ret i32 %sum
}
; CHECK: load i32, ptr @weak_step
; CHECK: udiv i32 1, 0
