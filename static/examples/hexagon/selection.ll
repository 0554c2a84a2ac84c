; title: Several operations in one instruction
; look: Bit fields, a multiply-accumulate and an update in memory each become one instruction.
; pass: hexagon-isel, hexagon-compound-ops, hexagon-bit-fields, hexagon-memops
; options: --disable-pass hexagon-bit-simplify
target triple = "hexagon"

define i32 @tally(i32 %word, i32 %weight, i32 %sum, ptr %count) {
  %shifted = lshr i32 %word, 5
  %field = and i32 %shifted, 2047
  %product = mul i32 %field, %weight
  %total = add i32 %sum, %product
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  %kept = and i32 %total, -3841
  %moved = shl i32 %weight, 8
  %nibble = and i32 %moved, 3840
  %tagged = or i32 %kept, %nibble
  ret i32 %tagged
}
