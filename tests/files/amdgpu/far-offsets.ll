; test: compile --target amdgpu
; IMPROVES: si-load-store-opt instructions
define i32 @rows(ptr addrspace(1) %p) {
  %pa = getelementptr i8, ptr addrspace(1) %p, i64 20000
  %pb = getelementptr i8, ptr addrspace(1) %p, i64 23000
  %pc = getelementptr i8, ptr addrspace(1) %p, i64 26000
  %a = load i32, ptr addrspace(1) %pa
  %b = load i32, ptr addrspace(1) %pb
  %c = load i32, ptr addrspace(1) %pc
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  ret i32 %sum
}
; REMARK: 2 64-bit additions replaced by offsets
; CHECK-COUNT-1: v_add_co_u32
; CHECK: 0x59d8
; CHECK-DAG: off offset:-3000
; CHECK-DAG: off offset:3000
