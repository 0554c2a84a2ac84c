; title: Work that rides along
; look: The move from the next lane becomes a DPP operand of the add, and the byte that is masked out becomes an SDWA operand of the multiply.
; pass: gcn-dpp-combine, si-peephole-sdwa
; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @neighbours(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %own = load i32, ptr addrspace(1) %at
  ; 257 is row_shl:1.
  %next = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %own, i32 257, i32 15, i32 15, i1 true)
  %sum = add i32 %next, %own
  %shifted = lshr i32 %own, 8
  %byte = and i32 %shifted, 255
  %low = and i32 %sum, 65535
  %result = mul i32 %byte, %low
  store i32 %result, ptr addrspace(1) %at
  ret void
}
