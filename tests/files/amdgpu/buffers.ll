; test: compile --target amdgpu
define amdgpu_kernel void @buffers(ptr addrspace(1) %base, <4 x i32> %constants, i32 %size) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %base, i16 16, i64 4096, i32 822099968)
  %offset = shl i32 %id, 4
  %next = add i32 %offset, 8
  %a = call <2 x float> @llvm.amdgcn.raw.ptr.buffer.load.v2f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %b = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %next, i32 0, i32 0)
  %scale = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %constants, i32 12, i32 0)
  %both = insertelement <2 x float> %a, float %b, i32 0
  call void @llvm.amdgcn.struct.ptr.tbuffer.store.v2f32(<2 x float> %both, ptr addrspace(8) %buffer, i32 %id, i32 %offset, i32 %size, i32 50, i32 2)
  %old = call i32 @llvm.amdgcn.raw.buffer.atomic.cmpswap.i32(i32 %scale, i32 %id, <4 x i32> %constants, i32 4, i32 0, i32 0)
  %byte = trunc i32 %old to i8
  call void @llvm.amdgcn.raw.buffer.store.i8(i8 %byte, <4 x i32> %constants, i32 %id, i32 0, i32 0)
  %wide = call i64 @llvm.amdgcn.struct.buffer.atomic.umax.i64(i64 7, <4 x i32> %constants, i32 %id, i32 0, i32 0, i32 0)
  %texel = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %constants, i32 %id, i32 0, i32 0, i32 1)
  store <4 x float> %texel, ptr addrspace(1) %base
  ret void
}
; CHECK-DAG: buffer_load_b96 v[{{.*}}], 0 offen
; CHECK-DAG: s_buffer_load_b32 {{.*}}, 0xc
; CHECK: tbuffer_store_format_xy {{.*}} format:50 idxen offen slc
; CHECK: buffer_atomic_cmpswap_b32 {{.*}}, off, {{.*}} offset:4 glc
; CHECK: buffer_store_b8
; CHECK: buffer_atomic_max_u64 {{.*}} idxen
; CHECK: buffer_load_format_xyzw {{.*}} idxen glc
