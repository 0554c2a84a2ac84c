; test: compile --target amdgpu --prefix RDNA
; test: compile --target amdgpu --cpu gfx90a --prefix CDNA
; A function that is named like a mnemonic must have that instruction, both here and from llc.

define i32 @v_dot4_u32_u8(i32 %a, i32 %b, i32 %sum) {
  %a0 = and i32 %a, 255
  %b0 = and i32 %b, 255
  %p0 = mul i32 %a0, %b0
  %s0 = add i32 %p0, %sum
  %a1s = lshr i32 %a, 8
  %a1 = and i32 %a1s, 255
  %b1s = lshr i32 %b, 8
  %b1 = and i32 %b1s, 255
  %p1 = mul i32 %a1, %b1
  %s1 = add i32 %p1, %s0
  %a2s = lshr i32 %a, 16
  %a2 = and i32 %a2s, 255
  %b2s = lshr i32 %b, 16
  %b2 = and i32 %b2s, 255
  %p2 = mul i32 %a2, %b2
  %s2 = add i32 %p2, %s1
  %a3s = lshr i32 %a, 24
  %a3 = and i32 %a3s, 255
  %b3s = lshr i32 %b, 24
  %b3 = and i32 %b3s, 255
  %p3 = mul i32 %a3, %b3
  %s3 = add i32 %p3, %s2
  ret i32 %s3
}
; CHECK-LABEL: v_dot4_u32_u8:
; CHECK: v_dot4_u32_u8 v0, v0, v1, v2

define i32 @reduced(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <4 x i8>
  %y = bitcast i32 %b to <4 x i8>
  %wide_x = sext <4 x i8> %x to <4 x i32>
  %wide_y = sext <4 x i8> %y to <4 x i32>
  %products = mul <4 x i32> %wide_x, %wide_y
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products)
  ret i32 %sum
}
; CHECK-LABEL: reduced:
; RDNA-CHECK: v_dot4_i32_iu8 v0, v0, v1, 0 neg_lo:[1,1,0]
; CDNA-CHECK: v_dot4_i32_i8 v0, v0, v1, 0

; The bytes of a product must have the same position.
define i32 @crossed(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <4 x i8>
  %y = bitcast i32 %b to <4 x i8>
  %swapped = shufflevector <4 x i8> %y, <4 x i8> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 3>
  %wide_x = sext <4 x i8> %x to <4 x i32>
  %wide_y = sext <4 x i8> %swapped to <4 x i32>
  %products = mul <4 x i32> %wide_x, %wide_y
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products)
  ret i32 %sum
}
; CHECK-LABEL: crossed:
; CHECK-NOT: v_dot4
; CHECK: s_setpc_b64

define float @v_dot2(<2 x half> %a, <2 x half> %b, float %sum) {
  %x = fpext <2 x half> %a to <2 x float>
  %y = fpext <2 x half> %b to <2 x float>
  %x0 = extractelement <2 x float> %x, i32 0
  %x1 = extractelement <2 x float> %x, i32 1
  %y0 = extractelement <2 x float> %y, i32 0
  %y1 = extractelement <2 x float> %y, i32 1
  %low = fmul contract float %x0, %y0
  %high = fmul contract float %x1, %y1
  %first = fadd contract float %sum, %low
  %second = fadd contract float %first, %high
  ret float %second
}

define float @v_dot2_f32_f16(<2 x half> %a, float %sum) {
  %dot = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> <half 1.0, half 0.0>, float %sum, i1 true)
  ret float %dot
}
; CHECK-LABEL: v_dot2_f32_f16:
; CHECK: v_dot2_f32_f16 {{.*}} clamp

define i32 @v_dot8_u32_u4(i32 %a, i32 %b, i32 %sum) {
  %unsigned = call i32 @llvm.amdgcn.udot8(i32 %a, i32 %b, i32 %sum, i1 false)
  %signed = call i32 @llvm.amdgcn.sdot8(i32 %a, i32 %b, i32 %unsigned, i1 true)
  ret i32 %signed
}
; CHECK-LABEL: v_dot8_u32_u4:
; RDNA-CHECK: v_dot8_i32_iu4 {{.*}} neg_lo:[1,1,0] clamp
; CDNA-CHECK: s_nop 2
; CDNA-CHECK: v_dot8_i32_i4 {{.*}} clamp
