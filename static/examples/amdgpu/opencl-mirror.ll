; title: An OpenCL kernel with a barrier
; look: `get_global_id` becomes loads of hidden arguments, and each `s_waitcnt` stands just before the instruction that needs it.
; pass: si-insert-waitcnts, amdgpu-lower-intrinsics, amdgpu-codegenprepare, post-RA-hazard-rec, machine-cse, amdgpu-resource-usage
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x float] poison

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare void @_Z7barrierj(i32)
declare float @_Z4log2f(float)

define amdgpu_kernel void @mirror(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="64,64" {
  %global = call i64 @_Z13get_global_idj(i32 0)
  %local = call i64 @_Z12get_local_idj(i32 0)
  %place = getelementptr float, ptr addrspace(1) %data, i64 %global
  %own = load float, ptr addrspace(1) %place
  %slot = getelementptr float, ptr addrspace(3) @tile, i64 %local
  store float %own, ptr addrspace(3) %slot
  call void @_Z7barrierj(i32 1)
  %opposite = xor i64 %local, 63
  %other.slot = getelementptr float, ptr addrspace(3) @tile, i64 %opposite
  %other = load float, ptr addrspace(3) %other.slot
  %result = call float @_Z4log2f(float %other)
  store float %result, ptr addrspace(1) %place
  ret void
}
