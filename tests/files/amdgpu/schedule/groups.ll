; test: compile --target amdgpu --cpu gfx942

; Left alone, the scheduler would start all three loads at once.
; CHECK-LABEL: interleaved:
; CHECK: global_load
; CHECK-NOT: v_mul_lo_u32
; CHECK: global_load
; CHECK-NOT: global_load
; CHECK: v_mul_lo_u32
; CHECK-NOT: global_load
; CHECK: v_mul_lo_u32
; CHECK: global_load
; CHECK: v_mul_lo_u32
define { i32, i32, i32 } @interleaved(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %r) {
  %a = load i32, ptr addrspace(1) %p
  %x = mul i32 %a, %a
  %b = load i32, ptr addrspace(1) %q
  %y = mul i32 %b, %b
  %c = load i32, ptr addrspace(1) %r
  %z = mul i32 %c, %c
  call void @llvm.amdgcn.sched.group.barrier(i32 32, i32 2, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 2, i32 2, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 32, i32 2, i32 0) ; REMARK: this group has only 1 of its 2 instructions
  %one = insertvalue { i32, i32, i32 } poison, i32 %x, 0
  %two = insertvalue { i32, i32, i32 } %one, i32 %y, 1
  %all = insertvalue { i32, i32, i32 } %two, i32 %z, 2
  ret { i32, i32, i32 } %all
}

define void @strategy() {
  call void @llvm.amdgcn.iglp.opt(i32 0) ; REMARK: `llvm.amdgcn.iglp.opt` has no effect on the order
  ret void
}
