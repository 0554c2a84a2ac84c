; A CPU that the user asks for is served or refused.
; test: compile --target amdgpu --cpu gfx900
; error[unsupported]: LLVM IR for `gfx900`
; CHECK-NOT: s_endpgm
define amdgpu_kernel void @empty() {
  ret void
}
