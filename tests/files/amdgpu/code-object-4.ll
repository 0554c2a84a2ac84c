; test: compile --target amdgpu
; Version 4 has no hidden arguments for sizes, so they come from the dispatch packet.
declare i64 @_Z13get_global_idj(i32)

define amdgpu_kernel void @id(ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 1)
  store i64 %id, ptr addrspace(1) %out
  ret void
}
; CHECK: .amdhsa_code_object_version 4
; CHECK-DAG: s_load_b32 s{{[0-9]+}}, s[0:1], 0x4
; CHECK-DAG: s_load_b64 s[{{[0-9:]+}}], s[2:3], 0x10
; CHECK: .amdhsa_kernarg_size 64
; CHECK: .amdhsa_user_sgpr_dispatch_ptr 1
; CHECK-NOT: workgroup_processor_mode:
; CHECK: .offset: 8, .size: 8, .value_kind: hidden_global_offset_x
; CHECK: .offset: 56, .size: 8, .value_kind: hidden_multigrid_sync_arg
; CHECK: amdhsa.version: [1, 1]

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}
