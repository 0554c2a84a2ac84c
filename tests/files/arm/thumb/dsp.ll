; The idioms of DSP code. tests/programs/dsp.c checks their results.
; test: compile --cpu cortex-m4
target triple = "thumbv7em-none-eabihf"

; CHECK-LABEL: rounded:
; CHECK-NEXT: smmulr r0, r0, r1
; CHECK-NEXT: bx lr
define i32 @rounded(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %sum = add i64 %product, 2147483648 ; REMARK: done multiply-accumulate: {{.*}}`smmulr` multiplies and rounds
  %high = lshr i64 %sum, 32
  %r = trunc i64 %high to i32
  ret i32 %r
}

; CHECK-LABEL: rounded_sum:
; CHECK-NEXT: smmlar r0, r0, r1, r2
; CHECK-NEXT: bx lr
define i32 @rounded_sum(i32 %a, i32 %b, i32 %c) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %z = zext i32 %c to i64
  %raised = shl i64 %z, 32
  %biased = add i64 %product, 2147483648
  %sum = add i64 %biased, %raised
  %high = lshr i64 %sum, 32
  %r = trunc i64 %high to i32
  ret i32 %r
}

; CHECK-LABEL: rounded_difference:
; CHECK-NEXT: smmlsr r0, r0, r1, r2
; CHECK-NEXT: bx lr
define i32 @rounded_difference(i32 %a, i32 %b, i32 %c) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %z = zext i32 %c to i64
  %raised = shl i64 %z, 32
  %biased = or i64 %raised, 2147483648
  %sum = sub i64 %biased, %product
  %high = lshr i64 %sum, 32
  %r = trunc i64 %high to i32
  ret i32 %r
}

; CHECK-LABEL: q31:
; CHECK-NEXT: smmul r0, r0, r1
; CHECK-NEXT: lsls r0, r0, #1
; CHECK-NEXT: bx lr
define i32 @q31(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %down = lshr i64 %product, 31
  %word = trunc i64 %down to i32
  %r = and i32 %word, -2
  ret i32 %r
}

; CHECK-LABEL: shifted_factor:
; CHECK-NEXT: smull
define i64 @shifted_factor(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %up = shl i64 %x, 4
  %r = mul i64 %up, %y
  ret i64 %r
}

; CHECK-LABEL: word_by_half:
; CHECK-NEXT: smlawt r0, r0, r1, r2
; CHECK-NEXT: bx lr
define i32 @word_by_half(i32 %a, i32 %pair, i32 %c) {
  %b = ashr i32 %pair, 16
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %down = lshr i64 %product, 16
  %word = trunc i64 %down to i32
  %r = add i32 %word, %c
  ret i32 %r
}

; CHECK-LABEL: q15_sum:
; CHECK-NEXT: smlalbb r0, r1, r2, r3
; CHECK-NEXT: bx lr
define i64 @q15_sum(i64 %sum, i16 %a, i16 %b) {
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  %product = mul i32 %x, %y
  %wide = sext i32 %product to i64
  %r = add i64 %sum, %wide
  ret i64 %r
}

; CHECK-LABEL: limb:
; CHECK-NEXT: umaal r0, r1, r2, r3
; CHECK-NEXT: bx lr
define i64 @limb(i32 %c, i32 %d, i32 %a, i32 %b) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %product = mul i64 %x, %y
  %z = zext i32 %c to i64
  %w = zext i32 %d to i64
  %partial = add i64 %product, %z
  %r = add i64 %partial, %w
  ret i64 %r
}

; CHECK-LABEL: pack:
; CHECK-NEXT: pkhbt r0, r0, r1, lsl #16
; CHECK-NEXT: bx lr
define i32 @pack(i32 %a, i32 %b) {
  %low = and i32 %a, 65535
  %high = shl i32 %b, 16
  %r = or i32 %low, %high
  ret i32 %r
}

; CHECK-LABEL: odd_bytes:
; CHECK-NEXT: uxtb16 r0, r0, ror #8
; CHECK-NEXT: bx lr
define i32 @odd_bytes(i32 %a) {
  %down = lshr i32 %a, 8
  %r = and i32 %down, 16711935
  ret i32 %r
}

; The conversion itself saturates.
; CHECK-LABEL: to_q15:
; CHECK-NEXT: vcvt.s32.f32 s0, s0
; CHECK-NEXT: vmov r0, s0
; CHECK-NEXT: ssat r0, #16, r0
; CHECK-NEXT: bx lr
define i16 @to_q15(float %x) {
  %r = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  ret i16 %r
}

; `vfma` would take a cycle more.
; CHECK-LABEL: accumulate:
; CHECK-NEXT: vmul.f32
; CHECK-NEXT: vadd.f32
define float @accumulate(float %sum, float %a, float %b) {
  %r = call float @llvm.fmuladd.f32(float %a, float %b, float %sum)
  ret float %r
}

; These have 16-bit forms, unlike `vldr` and `vstr`.
; CHECK-LABEL: copy:
; CHECK-NEXT: ldr r1, [r1]
; CHECK-NEXT: str r1, [r0]
define void @copy(ptr %to, ptr %from) {
  %x = load float, ptr %from
  store float %x, ptr %to
  ret void
}

; CHECK-LABEL: is_power_of_two:
; CHECK-NEXT: subs r1, r0, #1
; CHECK-NEXT: eor
define i1 @is_power_of_two(i32 %size) {
  %count = call i32 @llvm.ctpop.i32(i32 %size)
  %r = icmp eq i32 %count, 1
  ret i1 %r
}
