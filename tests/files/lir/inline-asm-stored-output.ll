; test: compile --target arm
; test: compile --target hexagon --cpu hexagonv67 -O0
; test: compile --target hexagon --cpu hexagonv67
; EXIT: 42

; C's `"+g"(x)` gives the output as a pointer, but ties an input to it. So it is made in a register, and then stored.
define i32 @main() {
  %cell = alloca i32
  store i32 0, ptr %cell
  %other = call i32 asm "", "=*imr,=r,0,1"(ptr elementtype(i32) %cell, i32 40, i32 2)
  %stored = load i32, ptr %cell
  %r = add i32 %stored, %other
  ret i32 %r
}
