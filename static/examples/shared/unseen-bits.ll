; title: Bits that are never used
; look: Only a byte of the sum is stored, so the mask goes and the 64-bit product shrinks. The extension joins its load.
; pass: demanded-bits, combine
; view: passes
target triple = "hexagon"

define i32 @update(ptr %out, ptr %in, i64 %x, i64 %y) {
  %product = mul i64 %x, %y
  %low = trunc i64 %product to i32
  %masked = and i32 %low, 4095
  %sum = add i32 %masked, 7
  %byte = trunc i32 %sum to i8
  store i8 %byte, ptr %out
  %word = load i32, ptr %in
  %half = trunc i32 %word to i16
  %signed = sext i16 %half to i32
  ret i32 %signed
}
