; title: Why were these loads not merged?
; look: The two stores become one, but the loads stay apart. Read the remark, then add noalias to %log.
; pass: si-load-store-opt
; view: passes
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @swap(ptr addrspace(1) %pairs, ptr addrspace(1) %log) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %left = getelementptr [2 x float], ptr addrspace(1) %pairs, i32 %id
  %right = getelementptr float, ptr addrspace(1) %left, i32 1
  %entry = getelementptr float, ptr addrspace(1) %log, i32 %id
  %a = load float, ptr addrspace(1) %left
  store float %a, ptr addrspace(1) %entry
  %b = load float, ptr addrspace(1) %right
  store float %b, ptr addrspace(1) %left
  store float %a, ptr addrspace(1) %right
  ret void
}
