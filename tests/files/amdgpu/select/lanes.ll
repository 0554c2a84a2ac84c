; test: compile --target amdgpu --prefix RDNA
; test: compile --target amdgpu --cpu gfx90a --prefix CDNA
; A function that is named like a mnemonic must have that instruction, both here and from llc.

define float @v_add_f32_dpp(float %x) {
  %other = call float @llvm.amdgcn.update.dpp.f32(float 0.0, float %x, i32 273, i32 15, i32 15, i1 false)
  %sum = fadd float %x, %other
  ret float %sum
}
; CHECK-LABEL: v_add_f32_dpp:
; CHECK: v_add_f32_dpp v0, v0, v0 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1

define i32 @v_min_u32_dpp(i32 %x, i32 %y) {
  %other = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %x, i32 273, i32 10, i32 15, i1 false)
  %least = call i32 @llvm.umin.i32(i32 %y, i32 %other)
  ret i32 %least
}
; CHECK-LABEL: v_min_u32_dpp:
; CHECK: v_min_u32_dpp v1, v0, v1 row_shr:1 row_mask:0xa bank_mask:0xf{{\n}}

; The lanes that the row mask leaves out must still add 5.
define i32 @v_mov_b32_dpp(i32 %x, i32 %y) {
  %other = call i32 @llvm.amdgcn.update.dpp.i32(i32 5, i32 %x, i32 273, i32 10, i32 15, i1 true)
  %sum = add i32 %y, %other
  ret i32 %sum
}

define i32 @ds_swizzle_b32(i32 %x) {
  %other = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 1055)
  ret i32 %other
}
; CHECK-LABEL: ds_swizzle_b32:
; CHECK: ds_swizzle_b32 v0, v0 offset:1055

define i32 @write_lane(i32 inreg %value, i32 inreg %lane, i32 %old) {
  %new = call i32 @llvm.amdgcn.writelane.i32(i32 %value, i32 %lane, i32 %old)
  ret i32 %new
}
; CHECK-LABEL: write_lane:
; CHECK: s_lshl_b{{32|64}} {{.*}}, 1, s
; CHECK: v_cndmask_b32

define i32 @s_getreg_b32() {
  call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)
  call void @llvm.amdgcn.iglp.opt(i32 0)
  %id = call i32 @llvm.amdgcn.s.getreg(i32 63489)
  ret i32 %id
}
; CHECK-LABEL: s_getreg_b32:
; CHECK: hwreg(1, 0, 32)

define i64 @v_cmp_gt_i32(i32 %x, i32 %y) {
  %votes = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %x, i32 %y, i32 38)
  ret i64 %votes
}
; CHECK-LABEL: v_cmp_gt_i32:
; CHECK: v_cmp_gt_i32_{{.*}}, v0, v1
