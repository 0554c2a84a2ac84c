; test: compile
; IMPROVES: divide-by-constant instructions
define i32 @tenths(i32 %x, i32 %y) {
  %signed = sdiv i32 %x, -10 ; REMARK: done divide-by-constant: replaced the division by -10
  %exact = sdiv exact i32 %y, 12
  %sum = add i32 %signed, %exact
  ret i32 %sum
}
; CHECK-NOT: __hexagon
; CHECK: short:

define i32 @short(i32 %x) minsize {
  %rest = urem i32 %x, 7 ; REMARK: missed divide-by-constant: the division stays
  ret i32 %rest
}
; CHECK: __hexagon_umodsi3
