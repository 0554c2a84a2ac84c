; test: compile --target amdgpu
; IMPROVES: machine-scheduler instructions

; The order of the input needs four times the registers that there are.
; REMARK: starting it earlier takes more registers than
; CHECK-NOT: scratch_store
; CHECK: ; ScratchSize: 0
define amdgpu_kernel void @blend(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) "amdgpu-num-vgpr"="24" {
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
