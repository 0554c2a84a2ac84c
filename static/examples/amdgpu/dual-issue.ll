; title: Two instructions at once
; look: Independent vector instructions pair up as `v_dual_`. The two loads share one address, since the constant in an index becomes an offset.
; pass: gcn-create-vopd, separate-const-offset-from-gep
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @square(ptr addrspace(1) %data, i32 %start) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = add nsw i32 %id, %start
  %other = add nsw i32 %index, 64
  %left = getelementptr inbounds <4 x float>, ptr addrspace(1) %data, i32 %index
  %right = getelementptr inbounds <4 x float>, ptr addrspace(1) %data, i32 %other
  %a = load <4 x float>, ptr addrspace(1) %left
  %b = load <4 x float>, ptr addrspace(1) %right
  %x = fmul <4 x float> %a, %a
  %y = fadd <4 x float> %b, %b
  store <4 x float> %x, ptr addrspace(1) %left
  store <4 x float> %y, ptr addrspace(1) %right
  ret void
}
