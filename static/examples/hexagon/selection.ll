; title: Several operations in one instruction
; look: A bit field, a multiply-accumulate and an update in memory each become one instruction.
; pass: hexagon-isel, hexagon-compound-ops, hexagon-bit-fields, hexagon-memops
target triple = "hexagon"

define i32 @tally(i32 %word, i32 %weight, i32 %sum, ptr %count) {
  %shifted = lshr i32 %word, 5
  %field = and i32 %shifted, 2047
  %product = mul i32 %field, %weight
  %total = add i32 %sum, %product
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  ret i32 %total
}
