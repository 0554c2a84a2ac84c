; title: Starting long chains early
; look: The loads move up, ahead of arithmetic that does not need them.
; pass: machine-scheduler
target triple = "hexagon"

define i32 @blend(ptr %table, i32 %x, i32 %y) {
  %a = xor i32 %x, %y
  %b = or i32 %x, 12
  %c = sub i32 %a, %b
  %row = load ptr, ptr %table
  %cell = load i32, ptr %row
  %square = mul i32 %cell, %cell
  %cube = mul i32 %square, %cell
  %result = xor i32 %cube, %c
  ret i32 %result
}
