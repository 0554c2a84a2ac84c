; title: Saving registers by a shared routine
; look: With `optsize`, one call replaces the stores of the saved registers, and one jump their loads.
; pass: hexagon-save-routines
target triple = "hexagon"

define i32 @keep(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f) optsize {
  call void @pause()
  %ab = mul i32 %a, %b
  %cd = mul i32 %c, %d
  %ef = mul i32 %e, %f
  %left = xor i32 %ab, %cd
  %all = xor i32 %left, %ef
  ret i32 %all
}

declare void @pause()
