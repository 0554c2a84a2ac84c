; test: compile
; IMPROVES: live-range-splitting instructions
declare void @pause()

; Fourteen values live across a call, which keeps only twelve registers. Each is then used three times.
; REMARK: on the stack: the
; REMARK: keeps a register for a series of uses
define void @f(ptr %p) {
  %v0 = load volatile i32, ptr %p
  %v1 = load volatile i32, ptr %p
  %v2 = load volatile i32, ptr %p
  %v3 = load volatile i32, ptr %p
  %v4 = load volatile i32, ptr %p
  %v5 = load volatile i32, ptr %p
  %v6 = load volatile i32, ptr %p
  %v7 = load volatile i32, ptr %p
  %v8 = load volatile i32, ptr %p
  %v9 = load volatile i32, ptr %p
  %v10 = load volatile i32, ptr %p
  %v11 = load volatile i32, ptr %p
  %v12 = load volatile i32, ptr %p
  %v13 = load volatile i32, ptr %p
  call void @pause()
  %square0 = mul i32 %v0, %v0
  %sum0 = xor i32 %square0, %v0
  %r0 = mul i32 %sum0, %v0
  store volatile i32 %r0, ptr %p
  %square1 = mul i32 %v1, %v1
  %sum1 = xor i32 %square1, %v1
  %r1 = mul i32 %sum1, %v1
  store volatile i32 %r1, ptr %p
  %square2 = mul i32 %v2, %v2
  %sum2 = xor i32 %square2, %v2
  %r2 = mul i32 %sum2, %v2
  store volatile i32 %r2, ptr %p
  %square3 = mul i32 %v3, %v3
  %sum3 = xor i32 %square3, %v3
  %r3 = mul i32 %sum3, %v3
  store volatile i32 %r3, ptr %p
  %square4 = mul i32 %v4, %v4
  %sum4 = xor i32 %square4, %v4
  %r4 = mul i32 %sum4, %v4
  store volatile i32 %r4, ptr %p
  %square5 = mul i32 %v5, %v5
  %sum5 = xor i32 %square5, %v5
  %r5 = mul i32 %sum5, %v5
  store volatile i32 %r5, ptr %p
  %square6 = mul i32 %v6, %v6
  %sum6 = xor i32 %square6, %v6
  %r6 = mul i32 %sum6, %v6
  store volatile i32 %r6, ptr %p
  %square7 = mul i32 %v7, %v7
  %sum7 = xor i32 %square7, %v7
  %r7 = mul i32 %sum7, %v7
  store volatile i32 %r7, ptr %p
  %square8 = mul i32 %v8, %v8
  %sum8 = xor i32 %square8, %v8
  %r8 = mul i32 %sum8, %v8
  store volatile i32 %r8, ptr %p
  %square9 = mul i32 %v9, %v9
  %sum9 = xor i32 %square9, %v9
  %r9 = mul i32 %sum9, %v9
  store volatile i32 %r9, ptr %p
  %square10 = mul i32 %v10, %v10
  %sum10 = xor i32 %square10, %v10
  %r10 = mul i32 %sum10, %v10
  store volatile i32 %r10, ptr %p
  %square11 = mul i32 %v11, %v11
  %sum11 = xor i32 %square11, %v11
  %r11 = mul i32 %sum11, %v11
  store volatile i32 %r11, ptr %p
  %square12 = mul i32 %v12, %v12
  %sum12 = xor i32 %square12, %v12
  %r12 = mul i32 %sum12, %v12
  store volatile i32 %r12, ptr %p
  %square13 = mul i32 %v13, %v13
  %sum13 = xor i32 %square13, %v13
  %r13 = mul i32 %sum13, %v13
  store volatile i32 %r13, ptr %p
  ret void
}
