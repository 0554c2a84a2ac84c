; test: compile --target amdgpu --prefix RDNA
; test: compile --target amdgpu --cpu gfx942 --prefix CDNA
; A function that is named like a mnemonic must have that instruction, both here and from llc.

define i32 @permuted(i32 %a, i32 %b) {
  %low = lshr i32 %a, 16
  %second = and i32 %b, 65280
  %high = shl i32 %second, 16
  %both = or i32 %low, %high
  ret i32 %both
}
; CHECK-LABEL: permuted:
; CHECK: 0x50c0302
; CHECK-NOT: v_or_b32

define i32 @v_bfe_i32(i32 %a) {
  %raised = shl i32 %a, 20
  %field = ashr i32 %raised, 27
  ret i32 %field
}
; CHECK-LABEL: v_bfe_i32:
; CHECK: v_bfe_i32 v0, v0, 7, 5

define float @v_cvt_f32_ubyte2(i32 %a) {
  %lowered = lshr i32 %a, 16
  %byte = trunc i32 %lowered to i8
  %float = uitofp i8 %byte to float
  ret float %float
}

define i32 @parts(i32 %a, i32 %b) {
  %top = ashr i32 %a, 24
  %half = and i32 %b, 65535
  %difference = sub i32 %top, %half
  ret i32 %difference
}
; CHECK-LABEL: parts:
; CDNA-CHECK: v_sub_u32_sdwa v0, sext(v0), v1 {{.*}} src0_sel:BYTE_3 src1_sel:WORD_0

define i32 @v_med3_i32(i32 %a) {
  %raised = call i32 @llvm.smax.i32(i32 %a, i32 -8)
  %clamped = call i32 @llvm.smin.i32(i32 %raised, i32 7)
  ret i32 %clamped
}
; CHECK-LABEL: v_med3_i32:
; CHECK: v_med3_i32 v0, v0, -8, 7

define <4 x half> @buffer(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %halves = call <4 x half> @llvm.amdgcn.raw.ptr.buffer.load.v4f16(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret <4 x half> %halves
}
; CHECK-LABEL: buffer:
; CHECK: buffer_load_{{b64|dwordx2}} v[0:1], v0, s[0:3], 0 offen

define i32 @aligned(i32 %high, i32 %low) {
  %middle = call i32 @llvm.amdgcn.alignbyte(i32 %high, i32 %low, i32 5)
  ret i32 %middle
}
; CHECK-LABEL: aligned:
; RDNA-CHECK: v_perm_b32 v0, v0, v1, 0x4030201
