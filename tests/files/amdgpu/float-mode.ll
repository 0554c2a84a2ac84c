; test: compile --target amdgpu
define amdgpu_kernel void @flushes(ptr addrspace(1) %p, float %x, float %y) "denormal-fp-math-f32"="preserve-sign" {
  %quotient = fdiv float %x, %y
  store float %quotient, ptr addrspace(1) %p
  ret void
}
; The residues of a division need subnormal numbers, whatever the mode.
; CHECK: v_rcp_f32
; CHECK: s_denorm_mode 15
; CHECK: v_fma_f32
; CHECK: s_denorm_mode 12
; CHECK-NEXT: v_div_fmas_f32
; CHECK: .amdhsa_float_denorm_mode_32 0
; CHECK-NEXT: .amdhsa_float_denorm_mode_16_64 3
; CHECK-NEXT: .amdhsa_dx10_clamp 1
; CHECK-NEXT: .amdhsa_ieee_mode 1

define amdgpu_kernel void @results_only(ptr addrspace(1) %p, float %x, float %y) #0 {
  %larger = call float @llvm.maxnum.f32(float %x, float %y)
  store float %larger, ptr addrspace(1) %p
  ret void
}
; CHECK-LABEL: results_only:
; CHECK: v_max_f32
; CHECK-NOT: v_max_f32
; CHECK: .amdhsa_float_denorm_mode_32 1
; CHECK-NEXT: .amdhsa_float_denorm_mode_16_64 1
; CHECK-NEXT: .amdhsa_dx10_clamp 0
; CHECK-NEXT: .amdhsa_ieee_mode 0

define float @callers_mode(float %x, float %y) "denormal-fp-math"="dynamic,dynamic" {
  %quotient = fdiv float %x, %y
  ret float %quotient
}
; CHECK-LABEL: callers_mode:
; CHECK: s_getreg_b32 [[MODE:s[0-9]+]], hwreg(1, 4, 2)
; CHECK: s_setreg_imm32_b32 hwreg(1, 4, 2), 3
; CHECK: s_setreg_b32 hwreg(1, 4, 2), [[MODE]]

define float @flushed_root(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %root = call float @llvm.sqrt.f32(float %x)
  ret float %root
}
; Operands below 2^-64 are scaled, so that no residue is subnormal.
; CHECK-LABEL: flushed_root:
; CHECK: 0x1f800000

attributes #0 = { "denormal-fp-math"="preserve-sign,ieee" "amdgpu-ieee"="false" "amdgpu-dx10-clamp"="false" }
