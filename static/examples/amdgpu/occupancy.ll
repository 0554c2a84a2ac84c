; title: Occupancy first
; look: In the order of the input, all three vectors are live at once. The scheduler loads only as far ahead as 16 waves have registers for.
; pass: machine-scheduler, si-insert-hard-clauses
; view: remarks
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @blend(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr <32 x i32>, ptr addrspace(1) %out, i32 %id
  %first = getelementptr [3 x <32 x i32>], ptr addrspace(1) %in, i32 %id
  %second = getelementptr <32 x i32>, ptr addrspace(1) %first, i32 1
  %third = getelementptr <32 x i32>, ptr addrspace(1) %first, i32 2
  %a = load <32 x i32>, ptr addrspace(1) %first
  %b = load <32 x i32>, ptr addrspace(1) %second
  %c = load <32 x i32>, ptr addrspace(1) %third
  %product = mul <32 x i32> %a, %b
  %result = xor <32 x i32> %product, %c
  store <32 x i32> %result, ptr addrspace(1) %to
  ret void
}
