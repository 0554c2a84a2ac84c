; title: Where the registers go
; look: Each lane divides 64 numbers by their sum, so it must keep them all until the sum is known. That peak costs a wave. Point at the plot to see the code there.
; options: --cpu gfx942
; view: pressure
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @normalize(ptr addrspace(1) %rows) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %left = getelementptr [2 x <32 x float>], ptr addrspace(1) %rows, i32 %id
  %right = getelementptr <32 x float>, ptr addrspace(1) %left, i32 1
  %a = load <32 x float>, ptr addrspace(1) %left
  %b = load <32 x float>, ptr addrspace(1) %right
  %part = call float @llvm.vector.reduce.fadd.v32f32(float -0.0, <32 x float> %a)
  %sum = call float @llvm.vector.reduce.fadd.v32f32(float %part, <32 x float> %b)
  %scale = fdiv float 1.0, %sum
  %first = insertelement <32 x float> poison, float %scale, i32 0
  %scales = shufflevector <32 x float> %first, <32 x float> poison, <32 x i32> zeroinitializer
  %x = fmul <32 x float> %a, %scales
  store <32 x float> %x, ptr addrspace(1) %left
  %y = fmul <32 x float> %b, %scales
  store <32 x float> %y, ptr addrspace(1) %right
  ret void
}
