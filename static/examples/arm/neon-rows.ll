; title: NEON stores to the rows of an image
; look: No multiple of the stride is computed. Each store adds the stride to its own pointer, for the next row.
; pass: neon-strides
; view: passes
target triple = "thumbv7a-unknown-linux-gnueabihf"

; Fills four rows of a block with the row above it.
define void @predict(ptr %block, i32 %stride, ptr %above) "target-features"="+neon" {
  %pixels = load <16 x i8>, ptr %above, align 1
  store <16 x i8> %pixels, ptr %block, align 1
  %row1 = getelementptr i8, ptr %block, i32 %stride
  store <16 x i8> %pixels, ptr %row1, align 1
  %twice = shl i32 %stride, 1
  %row2 = getelementptr i8, ptr %block, i32 %twice
  store <16 x i8> %pixels, ptr %row2, align 1
  %thrice = mul i32 %stride, 3
  %row3 = getelementptr i8, ptr %block, i32 %thrice
  store <16 x i8> %pixels, ptr %row3, align 1
  ret void
}
