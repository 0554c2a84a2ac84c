; title: Inline a helper
; look: The helper is marked alwaysinline. Its body takes the place of the call, and its constant argument folds.
; pass: inline, instsimplify
; view: passes
target triple = "hexagon"

define available_externally i32 @field(i32 %word, i32 %width) alwaysinline {
  %one = shl i32 1, %width
  %mask = add i32 %one, -1
  %bits = and i32 %word, %mask
  ret i32 %bits
}

define i32 @opcode(i32 %word) {
  %bits = call i32 @field(i32 %word, i32 6)
  ret i32 %bits
}
