; test: compile --target amdgpu
; A function that is named like a mnemonic must have that instruction, both here and from llc.

define i32 @v_permlane64_b32(i32 %x) "target-features"="+wavefrontsize64" {
  %other = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)
  ret i32 %other
}

define half @v_dot2_f16_f16(<2 x half> %a, <2 x half> %b, half %sum) "target-features"="+wavefrontsize64" {
  %dot = call half @llvm.amdgcn.fdot2.f16.f16(<2 x half> %a, <2 x half> %b, half %sum)
  ret half %dot
}
; CHECK-LABEL: v_dot2_f16_f16:
; CHECK: v_dot2_f16_f16 v0, v0, v1, v2

define float @v_dot2_f32_bf16(<2 x bfloat> %a, <2 x bfloat> %b, float %sum) "target-features"="+wavefrontsize64" {
  %dot = call float @llvm.amdgcn.fdot2.f32.bf16(<2 x bfloat> %a, <2 x bfloat> %b, float %sum, i1 false)
  ret float %dot
}
