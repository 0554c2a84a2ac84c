; title: A 128-bit sum
; look: Each i128 is cut into two 64-bit limbs, and the carry becomes a comparison. The saturating sum is then expanded.
; pass: legalize, expand-ops, compact-registers
; view: passes
target triple = "hexagon"

define i32 @accumulate(ptr %total, i64 %amount, i32 %count) {
  %old = load i128, ptr %total, align 8
  %wide = zext i64 %amount to i128
  %new = add i128 %old, %wide
  store i128 %new, ptr %total, align 8
  %more = call i32 @llvm.uadd.sat.i32(i32 %count, i32 1)
  ret i32 %more
}
