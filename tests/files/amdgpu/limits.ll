; test: compile --target amdgpu
define amdgpu_kernel void @few_vgprs(ptr addrspace(1) %p) "amdgpu-num-vgpr"="16" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [24 x i32], ptr addrspace(1) %p, i32 %id
  %all = load volatile <24 x i32>, ptr addrspace(1) %row
  store volatile <24 x i32> %all, ptr addrspace(1) %row
  ret void
}
; CHECK: scratch_store
; CHECK: .amdhsa_next_free_vgpr 1{{[0-6]}}

define amdgpu_kernel void @few_sgprs(ptr addrspace(1) %p, <32 x i32> %all) "amdgpu-num-sgpr"="24" {
  store volatile <32 x i32> %all, ptr addrspace(1) %p
  ret void
}
; CHECK-LABEL: few_sgprs:
; CHECK: v_writelane_b32
; CHECK: .amdhsa_next_free_sgpr {{(1[6-9]|2[0-2])}}

; In CU mode, 1024 work-items are 16 waves on each of two SIMDs, which leaves each 96 VGPRs.
define amdgpu_kernel void @one_unit(ptr addrspace(1) %p) "target-features"="+cumode" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [100 x i32], ptr addrspace(1) %p, i32 %id
  %all = load volatile <100 x i32>, ptr addrspace(1) %row
  fence syncscope("workgroup") seq_cst
  store volatile <100 x i32> %all, ptr addrspace(1) %row
  ret void
}
; CHECK-LABEL: one_unit:
; CHECK-NOT: buffer_gl0_inv
; CHECK: .amdhsa_next_free_vgpr {{(8[0-9]|9[0-6])}}
; CHECK: .amdhsa_workgroup_processor_mode 0

define amdgpu_kernel void @few_waves() "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="2,8" { ; REMARK: occupancy is 8 of 16 waves per SIMD, limited by `amdgpu-waves-per-eu`
  ret void
}
; CHECK-LABEL: few_waves:
; CHECK: .amdhsa_next_free_vgpr 169

define amdgpu_kernel void @described() "amdgpu-lds-size"="256" "amdgpu-max-num-workgroups"="4,2,1" "device-init" {
  ret void
}
; CHECK-LABEL: described:
; CHECK: .amdhsa_group_segment_fixed_size 256
; CHECK: .max_num_workgroups_y: 2
; CHECK: .kind: init
