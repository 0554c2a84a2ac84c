; title: A matrix instruction in a loop
; look: Each trip adds a product of two matrices to the sum. The sum stays in the same registers, so the loop needs no copy.
; pass: amdgpu-accumulate-in-place
; options: --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @tile(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %trips) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <16 x float> [ zeroinitializer, %entry ], [ %added, %loop ]
  %from = getelementptr [64 x float], ptr addrspace(1) %in, i32 %trip, i32 %id
  %a = load float, ptr addrspace(1) %from
  %added = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float %a, float %a, <16 x float> %sum, i32 0, i32 0, i32 0)
  %next = add i32 %trip, 1
  %done = icmp eq i32 %next, %trips
  br i1 %done, label %exit, label %loop
exit:
  %to = getelementptr <16 x float>, ptr addrspace(1) %out, i32 %id
  store <16 x float> %added, ptr addrspace(1) %to
  ret void
}
