; test: compile --cpu gfx90a --prefix MI200
; test: compile --cpu gfx942 --prefix MI300
define amdgpu_kernel void @ordered(ptr addrspace(1) %p, ptr addrspace(3) %shared) {
  %x = load atomic i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4
  %pair = cmpxchg ptr addrspace(3) %shared, i32 %x, i32 9 monotonic monotonic
  store atomic i32 %x, ptr addrspace(1) %p release, align 4
  ret void
}
; MI200-CHECK: global_load_dword [[X:v[0-9]+]], {{.*}} glc
; MI300-CHECK: global_load_dword [[X:v[0-9]+]], {{.*}}] sc1
; CHECK-NEXT: s_waitcnt vmcnt(0)
; MI200-CHECK-NEXT: buffer_wbinvl1_vol
; MI300-CHECK-NEXT: buffer_inv sc1
; The expected value comes first.
; CHECK: ds_cmpst{{(_rtn)?}}_b32 {{.*}}[[X]], v{{[0-9]+}}
; MI200-CHECK: buffer_wbl2
; MI300-CHECK: buffer_wbl2 sc0 sc1
; CHECK-NEXT: s_waitcnt vmcnt(0)
; MI300-CHECK: global_store_dword {{.*}} sc0 sc1
; CHECK: .amdhsa_accum_offset 4

define i32 @on_the_stack(i32 %x) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %y = load volatile i32, ptr addrspace(5) %slot
  %masked = and i32 %y, 4660
  ret i32 %masked
}
; CHECK-LABEL: on_the_stack:
; MI200-CHECK: s_mov_b32 flat_scratch_lo, s0
; MI200-CHECK: s_lshr_b32 s32, s32, 6
; CHECK: scratch_store_dword off, v0, s32
; Only the 32-bit encoding has a literal.
; CHECK: v_and_b32_e32 v0, 0x1234, v0
; MI200-CHECK-NEXT: s_lshl_b32 s32, s32, 6

define double @even_pairs(i32 %first, double %odd) {
  %square = fmul double %odd, %odd
  ret double %square
}
; CHECK-LABEL: even_pairs:
; CHECK: v_mul_f64 v[0:1], v[{{[0-9]*[02468]}}:

define i32 @selects(i32 %x, i32 %y) {
  %less = icmp ult i32 %x, %y
  %either = select i1 %less, i32 %x, i32 3
  ret i32 %either
}
; CHECK-LABEL: selects:
; CHECK: v_cmp_lt_u32_e32 vcc, v0, v1
; MI300-CHECK-NEXT: s_nop 1
; CHECK-NEXT: v_cndmask_b32_e32 v0, 3, v0, vcc

define float @sums(ptr addrspace(1) %p, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  ret float %old
}
; gfx90a's instruction would flush subnormal numbers.
; CHECK-LABEL: sums:
; MI200-CHECK: global_atomic_cmpswap
; MI300-CHECK: global_atomic_add_f32 {{.*}} off sc0
; CHECK: .wavefront_size: 64
