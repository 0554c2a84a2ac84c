; test: compile --target amdgpu --cpu gfx942 --prefix ON
; test: compile --target amdgpu --cpu gfx942 --disable-pass machine-scheduler --prefix OFF

; ON-REMARK: which leaves room for 8 waves per SIMD instead of 4
; CHECK: ; Kernel info:
; CHECK: ; NumAgprs: 0
; CHECK: ; ScratchSize: 0
; CHECK: ; LDSByteSize: 0 bytes/workgroup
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
; ON-CHECK-NEXT: ; Occupancy: 8
; ON-CHECK-NEXT: ; OccupancyLimit: none
; OFF-CHECK-NEXT: ; Occupancy: 4
; OFF-CHECK-NEXT: ; OccupancyLimit: VGPRs
