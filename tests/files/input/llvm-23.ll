; What LLVM 23 spells in new ways. The triple names the GPU.
; test: compile
; TARGET: amdgpu gfx942
target triple = "amdgpu9.42-amd-amdhsa"

; CHECK-LABEL: flushes:
; CHECK: .amdhsa_float_denorm_mode_32 0
; CHECK: .amdhsa_float_denorm_mode_16_64 3
define amdgpu_kernel void @flushes() #0 {
  ret void
}

; The results' mode comes first.
; CHECK-LABEL: mixed:
; CHECK: .amdhsa_float_denorm_mode_32 2
; CHECK: .amdhsa_float_denorm_mode_16_64 1
define amdgpu_kernel void @mixed() denormal_fpenv(preservesign|ieee, float: ieee|preservesign) {
  ret void
}

; CHECK-LABEL: literals:
; CHECK-DAG: 0x3dcccccd
; CHECK-DAG: 0x3727c5ac
; CHECK-DAG: 0xff800000
; CHECK-DAG: 0x7fc0ae98
define <4 x float> @literals() {
  ret <4 x float> <float 1.000000e-01, float f0x3727C5AC, float -inf, float +nan(0xAE98)>
}

attributes #0 = { noipa denormal_fpenv(float: preservesign) "amdgpu-no-wwm" }
