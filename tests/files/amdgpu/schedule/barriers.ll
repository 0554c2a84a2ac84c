; test: compile --target amdgpu --cpu gfx942

; CHECK-LABEL: nothing_passes:
; CHECK: v_mul_lo_u32
; CHECK: global_load
define i32 @nothing_passes(ptr addrspace(1) %p, i32 %x) {
  %square = mul i32 %x, %x
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %a = load i32, ptr addrspace(1) %p ; REMARK: it may not pass a barrier
  %sum = xor i32 %a, %square
  ret i32 %sum
}

; CHECK-LABEL: loads_pass:
; CHECK: global_load
; CHECK: v_mul_lo_u32
define i32 @loads_pass(ptr addrspace(1) %p, i32 %x) {
  %square = mul i32 %x, %x
  call void @llvm.amdgcn.sched.barrier(i32 32)
  %a = load i32, ptr addrspace(1) %p
  %sum = xor i32 %a, %square
  ret i32 %sum
}

; CHECK-LABEL: only_lds_passes:
; CHECK: ds_read
; CHECK: v_mul_lo_u32
; CHECK: global_load
define i32 @only_lds_passes(ptr addrspace(1) %p, ptr addrspace(3) %shared, i32 %x) {
  %square = mul i32 %x, %x
  call void @llvm.amdgcn.sched.barrier(i32 128)
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(3) %shared
  %both = and i32 %a, %b
  %sum = sub i32 %both, %square
  ret i32 %sum
}

; CHECK-LABEL: workgroup:
; CHECK: s_barrier
; CHECK: ds_read
define i32 @workgroup(ptr addrspace(3) %shared, i32 %x) {
  %square = mul i32 %x, %x
  call void @llvm.amdgcn.s.barrier()
  %a = load i32, ptr addrspace(3) %shared
  %sum = xor i32 %a, %square
  ret i32 %sum
}
