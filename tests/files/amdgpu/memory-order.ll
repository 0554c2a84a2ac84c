; test: compile --target amdgpu
@tile = addrspace(3) global [16384 x i32] poison

define amdgpu_kernel void @handover(ptr addrspace(1) %data, ptr addrspace(1) %flag) "amdgpu-flat-work-group-size"="64,64" {
  %before = load i32, ptr addrspace(1) %data
  store i32 1, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %after = load i32, ptr addrspace(1) %data
  %sum = add i32 %before, %after
  %old = atomicrmw umax ptr addrspace(3) @tile, i32 %sum syncscope("workgroup") monotonic
  call void @llvm.amdgcn.s.barrier()
  ret void
}
; REMARK: occupancy is 1 of 16 waves per SIMD, limited by the 65536 bytes of LDS
; The first load may use the scalar cache, but no store may overtake it. The second may not.
; CHECK: s_load_b32
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store_b32
; CHECK-NEXT: s_waitcnt_vscnt null, 0
; CHECK: global_store_b32
; CHECK: global_load_b32 {{.*}} glc
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK: buffer_gl1_inv
; CHECK-NEXT: buffer_gl0_inv
; CHECK: global_load_b32
; CHECK: ds_max_u32
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK-NEXT: s_barrier
; CHECK: .amdhsa_group_segment_fixed_size 65536

define float @transcendental(float %x) {
  %inverse = call float @llvm.amdgcn.rcp.f32(float %x)
  %twice = fadd float %inverse, %inverse
  ret float %twice
}
; CHECK: v_rcp_f32
; CHECK-NEXT: s_waitcnt_depctr depctr_va_vdst(0)
; CHECK-NEXT: v_add_f32

define void @every_kind(ptr %flat, ptr addrspace(1) %global, ptr addrspace(3) %local, i64 %x, i8 %byte) {
  %a = atomicrmw min ptr %flat, i64 %x monotonic, !amdgpu.no.remote.memory !{}
  %b = atomicrmw xchg ptr addrspace(3) %local, i64 %a monotonic
  %c = cmpxchg ptr addrspace(3) %local, i64 %a, i64 %b monotonic monotonic
  %d = cmpxchg ptr addrspace(1) %global, i64 %a, i64 %b monotonic monotonic
  %e = atomicrmw uinc_wrap ptr addrspace(1) %global, i64 %b monotonic, !amdgpu.no.remote.memory !{}
  %f = atomicrmw add ptr addrspace(1) %global, i8 %byte monotonic
  ret void
}
; CHECK: flat_atomic_min_i64 {{.*}} glc
; CHECK: ds_storexchg_rtn_b64
; CHECK: ds_cmpstore_b64
; CHECK: global_atomic_cmpswap_b64
; CHECK: global_atomic_inc_u64
; CHECK: global_atomic_cmpswap_b32
