; test: compile --target amdgpu
; IMPROVES: machine-cse instructions
@table = addrspace(4) externally_initialized global [4 x i64] zeroinitializer

declare i64 @_Z13get_global_idj(i32)

define amdgpu_kernel void @ids(i8 %byte, ptr addrspace(1) %out) {
  %y = call i64 @_Z13get_global_idj(i32 1)
  %first = load i64, ptr addrspace(4) @table
  %second = load i64, ptr addrspace(4) getelementptr (i64, ptr addrspace(4) @table, i64 1)
  %sum = add i64 %y, %first
  %value = xor i64 %sum, %second
  store i64 %value, ptr addrspace(1) %out
  ret void
}
; CHECK-DAG: table@gotpcrel32@lo+4
; CHECK-DAG: s[0:1], 0x1c
; CHECK-DAG: s[0:1], 0x40
; CHECK: .amdhsa_kernarg_size 272
; CHECK: .amdhsa_user_sgpr_count 15
; CHECK: .amdhsa_system_sgpr_workgroup_id_y 1
; CHECK: .amdhsa_system_vgpr_workitem_id 1
; CHECK: .offset: 8, .size: 8, .value_kind: global_buffer
; CHECK: .offset: 30, .size: 2, .value_kind: hidden_group_size_y
