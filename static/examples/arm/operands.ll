; title: Operations inside operands
; look: A bit field, a multiply-accumulate and a shift each fold into one instruction.
; pass: arm-isel, shifted-operands, multiply-accumulate, bit-fields
target triple = "armv7a-linux-gnueabihf"

define i32 @weigh(i32 %word, i32 %weight, i32 %sum) {
  %shifted = lshr i32 %word, 5
  %field = and i32 %shifted, 2047
  %product = mul i32 %field, %weight
  %total = add i32 %sum, %product
  %scaled = shl i32 %weight, 3
  %mixed = xor i32 %total, %scaled
  ret i32 %mixed
}
