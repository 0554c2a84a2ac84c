; test: compile --target amdgpu
define i32 @f(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}
; CHECK-LABEL: f:
; CHECK-NEXT: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CHECK-NEXT: v_add_nc_u32_e32 v0, v0, v1
; CHECK-NEXT: s_setpc_b64 s[30:31]

define <2 x i16> @packed(i32 inreg %unused, i16 %low, <2 x i16> %pair) {
  %result = insertelement <2 x i16> %pair, i16 %low, i32 0
  ret <2 x i16> %result
}
; CHECK-LABEL: packed:
; CHECK: v_perm_b32 v0, v1, v0, 0x7060100

define i32 @on_stack(<32 x i32> %many, i32 %last) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %slot
  ret i32 %last
}
; CHECK-LABEL: on_stack:
; CHECK-DAG: scratch_load_b32 v0, off, s32 offset:4
; CHECK-DAG: s32 offset:8 dlc

define i32 @ids() {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %sum = add i32 %y, %group
  ret i32 %sum
}
; CHECK-LABEL: ids:
; CHECK: v_bfe_u32 v0, v31, 10, 10
; CHECK: v_add_nc_u32_e32 v0, s14, v0

define void @big_frame(i32 %x) {
  %first = alloca [2000 x i32], align 64, addrspace(5)
  %end = getelementptr i32, ptr addrspace(5) %first, i32 1999
  store volatile i32 %x, ptr addrspace(5) %end
  ret void
}
; CHECK-LABEL: big_frame:
; CHECK: s_and_b32 s29, s29, 0xffffffc0
; CHECK: scratch_store_b32 off, v0, vcc_hi

; Lanes of 16 bits share a register, also in a struct and in SGPRs. Narrower ones do not.
define i32 @after_vectors({i32, <2 x half>} %a, <3 x i16> inreg %b, <2 x i12> %c, <2 x i8> %d, i32 %last) {
  ret i32 %last
}
; CHECK-LABEL: after_vectors:
; CHECK: v_mov_b32_e32 v0, v6

define i16 @upper_in_sgpr(i16 inreg %first, <2 x i16> inreg %pair) {
  %upper = extractelement <2 x i16> %pair, i32 1
  ret i16 %upper
}
; CHECK-LABEL: upper_in_sgpr:
; CHECK: s_lshr_b32 s{{[0-9]+}}, s1, 16

define <64 x half> @fills_all_result_registers() {
  ret <64 x half> zeroinitializer
}
; CHECK-LABEL: fills_all_result_registers:
; CHECK-NOT: scratch_store
; CHECK: v31
