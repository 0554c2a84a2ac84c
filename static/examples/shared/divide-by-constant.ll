; title: Divide without dividing
; look: Hexagon has no divide instruction. A multiplication by a scaled reciprocal takes the place of a library call.
; pass: divide-by-constant
; view: passes
target triple = "hexagon"

define i32 @seconds(i32 %milliseconds) {
  %whole = udiv i32 %milliseconds, 1000
  %within_minute = urem i32 %whole, 60
  ret i32 %within_minute
}
