; test: compile --target amdgpu --cpu gfx90a
define <4 x i32> @of_gfx942(i64 %a, <4 x i32> %c) {
  %d = call <4 x i32> @llvm.amdgcn.mfma.i32.16x16x32.i8(i64 %a, i64 %a, <4 x i32> %c, i32 0, i32 0, i32 0) ; error[unsupported]: `gfx90a` does not have this matrix instruction
  ret <4 x i32> %d
}

define <5 x float> @other_size(float %a, <5 x float> %c) {
  %d = call <5 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %a, <5 x float> %c, i32 0, i32 0, i32 0) ; error[unsupported]: this form of the intrinsic
  ret <5 x float> %d
}

define <4 x float> @variable_broadcast(float %a, <4 x float> %c, i32 %cbsz) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 %cbsz, i32 0, i32 0) ; error[unsupported]: this form of the intrinsic
  ret <4 x float> %d
}

define float @fp8(i32 %bytes) {
  %float = call float @llvm.amdgcn.cvt.f32.fp8(i32 %bytes, i32 0) ; error[unsupported]: this form of the intrinsic
  ret float %float
}

define void @callee_saved() {
  call void asm sideeffect "", "~{v40}"() ; error[unsupported]: the register `vgpr40`, which this function may not write
  ret void
}

define void @odd_tuple(<5 x i32> %x) {
  call void asm sideeffect "", "v"(<5 x i32> %x) ; error[unsupported]: an operand of 5 dwords for `v`
  ret void
}

define void @not_inline(i32 %x) {
  call void asm sideeffect "", "I"(i32 65) ; error[unsupported]: the constraint `I` for this operand
  ret void
}
