; test: compile --target amdgpu --prefix RDNA
; test: compile --target amdgpu --cpu gfx942 --prefix CDNA
; A function that is named like a mnemonic must have that instruction, both here and from llc.

; A multiplication issues at a quarter of the rate on gfx1100, and at the full rate on CDNA.
define i32 @times_40(i32 %x) {
  %product = mul i32 %x, 40
  ret i32 %product
}
; CHECK-LABEL: times_40:
; RDNA-CHECK: v_lshlrev_b32_e32 v1, 3, v0
; RDNA-CHECK: v_lshl_add_u32 v0, v0, 5, v1
; CDNA-CHECK: v_mul_lo_u32

define i32 @v_mul_lo_u32(i32 %x) optsize {
  %product = mul i32 %x, 40
  ret i32 %product
}

define void @shared_index(ptr addrspace(1) inreg %to, ptr addrspace(1) inreg %from, i32 %i) {
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %i
  %target = getelementptr i32, ptr addrspace(1) %to, i32 %i
  %value = load i32, ptr addrspace(1) %source
  store i32 %value, ptr addrspace(1) %target
  ret void
}
; CHECK-LABEL: shared_index:
; RDNA-CHECK-NOT: v_mad_
; CHECK: global_store

define i32 @offset(ptr addrspace(1) inreg %from, i32 %i) {
  %next = add nsw i32 %i, 3
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %next
  %value = load i32, ptr addrspace(1) %source
  ret i32 %value
}
; CHECK-LABEL: offset:
; CHECK: global_load_{{.*}} offset:12

define i32 @may_wrap(ptr addrspace(1) inreg %from, i32 %i) {
  %next = add i32 %i, 3
  %source = getelementptr i32, ptr addrspace(1) %from, i32 %next
  %value = load i32, ptr addrspace(1) %source
  ret i32 %value
}
; CHECK-LABEL: may_wrap:
; CHECK: v_add_{{.*}}, 3, v0
; CHECK: global_load_{{.*}} off{{\n}}

define <2 x float> @pair(float %a, float %b, float %c, float %d) {
  %sum = fadd float %a, %c
  %product = fmul float %b, %d
  %first = insertelement <2 x float> poison, float %sum, i32 0
  %both = insertelement <2 x float> %first, float %product, i32 1
  ret <2 x float> %both
}
; CHECK-LABEL: pair:
; RDNA-CHECK: v_dual_add_f32 v0, v0, v2 :: v_dual_mul_f32 v1, v1, v3

define float @v_max3_f32(float %a, float %b, float %c) {
  %first = call nnan float @llvm.maxnum.f32(float %a, float %b)
  %second = call nnan float @llvm.maxnum.f32(float %first, float %c)
  ret float %second
}

define float @v_exp_f32(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %power = call afn float @llvm.exp.f32(float %x)
  ret float %power
}
; CHECK-LABEL: v_exp_f32:
; CHECK: 0x3fb8aa3b
; CHECK-NEXT: v_exp_f32
