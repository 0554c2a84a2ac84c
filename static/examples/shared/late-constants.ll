; title: Constants that appear late
; look: Only once the load is replaced by the stored value is the shift count known to be 0.
; pass: fold-constants
target triple = "hexagon"

define i32 @adjust(i32 %x, i32 %y, ptr %shift) {
  store i32 0, ptr %shift
  %count = load i32, ptr %shift
  %shifted = shl i32 %x, %count
  %result = xor i32 %shifted, %y
  ret i32 %result
}
