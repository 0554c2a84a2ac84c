; test: compile --disable-pass hexagon-bit-simplify
; IMPROVES: hexagon-bit-fields instructions

; CHECK-LABEL: get:
; CHECK: r0 = extract(r0,#5,#7)
define i32 @get(i32 %x) {
  %up = shl i32 %x, 20
  %r = ashr i32 %up, 27 ; REMARK: `Rd = extract(Rs,#u5,#u5)`
  ret i32 %r
}

; CHECK-LABEL: set:
; CHECK: r0 = insert(r1,#4,#8)
define i32 @set(i32 %x, i32 %field) {
  %kept = and i32 %x, -3841
  %moved = shl i32 %field, 8
  %cut = and i32 %moved, 3840
  %r = or i32 %kept, %cut
  ret i32 %r
}
