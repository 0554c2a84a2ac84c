; test: compile --target amdgpu
define i32 @any_memory(ptr addrspace(1) %p, i32 %x) {
  %sum = atomicrmw add ptr addrspace(1) %p, i32 %x monotonic
  %old = atomicrmw or ptr addrspace(1) %p, i32 %sum monotonic ; REMARK: does not work on fine-grained memory
  ret i32 %old
}
; CHECK: global_atomic_add_u32
; CHECK: global_atomic_cmpswap_b32

define void @own_memory(ptr addrspace(1) %p, i32 %x, float %y) {
  %a = atomicrmw or ptr addrspace(1) %p, i32 %x monotonic, !amdgpu.no.remote.memory !0
  %b = atomicrmw fadd ptr addrspace(1) %p, float %y monotonic, !amdgpu.no.fine.grained.memory !0
  %c = atomicrmw fmax ptr addrspace(1) %p, float %y monotonic, !amdgpu.no.fine.grained.memory !{}
  %d = atomicrmw fadd ptr addrspace(1) %p, float %y monotonic, !amdgpu.no.remote.memory !0
  ret void
}
; CHECK-LABEL: own_memory:
; CHECK: global_atomic_or_b32
; CHECK: global_atomic_add_f32
; CHECK: global_atomic_max_f32
; CHECK: global_atomic_cmpswap_b32

define double @in_lds(ptr addrspace(3) %p, float %x, double %y) {
  %a = atomicrmw fadd ptr addrspace(3) %p, float %x monotonic
  %b = atomicrmw fmin ptr addrspace(3) %p, double %y monotonic
  %c = atomicrmw fadd ptr addrspace(3) %p, double %b monotonic ; REMARK: no instruction does it
  ret double %c
}
; CHECK-LABEL: in_lds:
; CHECK: ds_add_f32
; CHECK: ds_min_rtn_f64
; CHECK: ds_cmpstore_rtn_b64

define i64 @may_be_private(ptr %p, i64 %x) {
  %old = atomicrmw add ptr %p, i64 %x monotonic
  ret i64 %old
}
; CHECK-LABEL: may_be_private:
; CHECK: src_private_base
; CHECK: scratch_load_b64
; CHECK: scratch_store_b64
; CHECK: flat_atomic_add_u64

define i64 @not_private(ptr %p, i64 %x) {
  %old = atomicrmw add ptr %p, i64 %x monotonic, !noalias.addrspace !1
  ret i64 %old
}
; CHECK-LABEL: not_private:
; CHECK-NOT: scratch
; CHECK: flat_atomic_add_u64

define i8 @on_the_stack(ptr addrspace(5) %p, i8 %x) {
  %old = atomicrmw umax ptr addrspace(5) %p, i8 %x seq_cst
  ret i8 %old
}
; CHECK-LABEL: on_the_stack:
; CHECK: scratch_load_u8
; CHECK: v_max_u32
; CHECK: scratch_store_b8

!0 = !{}
!1 = !{i32 5, i32 6}
