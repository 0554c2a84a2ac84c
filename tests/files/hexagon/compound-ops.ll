; test: compile
; IMPROVES: hexagon-compound-ops instructions

; CHECK-LABEL: mac:
; CHECK: r0 += mpyi(r1,r2)
define i32 @mac(i32 %sum, i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  %r = add i32 %sum, %product ; REMARK: `Rx += mpyi(Rs,Rt)`
  ret i32 %r
}

; CHECK-LABEL: wide_mac:
; CHECK: r1:0 += mpy(r2,r3)
define i64 @wide_mac(i64 %sum, i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %r = add i64 %sum, %product
  ret i64 %r
}

; CHECK-LABEL: xorshift:
; CHECK: r0 ^= lsr(r0,#13)
define i32 @xorshift(i32 %x) {
  %shifted = lshr i32 %x, 13
  %r = xor i32 %x, %shifted
  ret i32 %r
}
