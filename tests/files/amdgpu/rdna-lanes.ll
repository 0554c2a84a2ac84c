; test: compile --target amdgpu
define i32 @dots(i32 %a, i32 %b) {
  %mixed = call i32 @llvm.amdgcn.sudot4(i1 true, i32 %a, i1 false, i32 %b, i32 0, i1 true)
  %signed = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 %mixed, i1 false)
  %unsigned = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %b, i32 %signed, i1 false)
  ret i32 %unsigned
}
; CHECK: v_dot4_i32_iu8 [[MIXED:v[0-9]+]], v0, v1, 0 neg_lo:[1,0,0] clamp
; CHECK-NEXT: v_dot4_i32_iu8 [[SIGNED:v[0-9]+]], v0, v1, [[MIXED]] neg_lo:[1,1,0]
; CHECK-NEXT: v_dot4_u32_u8 v0, v0, v1, [[SIGNED]]

define double @rows(double %old, double %x, i32 inreg %low) {
  %other = call double @llvm.amdgcn.permlanex16.f64(double %old, double %x, i32 %low, i32 305419896, i1 true, i1 false)
  ret double %other
}
; CHECK-LABEL: rows:
; CHECK: s_mov_b32 [[HIGH:s[0-9]+]], 0x12345678
; CHECK-DAG: v_permlanex16_b32 v0, v2, s0, [[HIGH]] op_sel:[1,0]
; CHECK-DAG: v_permlanex16_b32 v1, v3, s0, [[HIGH]] op_sel:[1,0]

define float @neighbours(float %old, float %x) {
  %left = call float @llvm.amdgcn.update.dpp.f32(float %old, float %x, i32 353, i32 15, i32 3, i1 true)
  ret float %left
}
; CHECK-LABEL: neighbours:
; CHECK: v_mov_b32_dpp v0, v1 row_xmask:1 row_mask:0xf bank_mask:0x3 bound_ctrl:1
