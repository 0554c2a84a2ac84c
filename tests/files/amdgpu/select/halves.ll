; test: compile --target amdgpu --prefix RDNA
; test: compile --target amdgpu --cpu gfx942 --prefix CDNA
; A function that is named like a mnemonic must have that instruction, both here and from llc.

define half @v_sub_f16(half %a, half %b) {
  %difference = fsub half %a, %b
  ret half %difference
}

define half @v_fma(half %a, half %b, half %c) {
  %product = fmul contract half %a, %b
  %difference = fsub contract half %c, %product
  ret half %difference
}
; CHECK-LABEL: v_fma:
; CHECK: v_fma_f16 v0, -v0, v1, v2

define half @exact_fma(half %a, half %b, half %c) {
  %sum = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %sum
}
; CHECK-LABEL: exact_fma:
; CHECK: v_pk_fma_f16 v0, v0, v1, v2 op_sel_hi:[0,0,0]

define half @not_contracted(half %a, half %b) {
  %product = fmul half %a, 0xH4700
  %sum = fadd half %product, %b
  ret half %sum
}
; CHECK-LABEL: not_contracted:
; CHECK: v_mul_f16_e32 v0, 0x4700, v0
; CHECK: v_add_f16

define i32 @v_cmp_lt_f16(half %a, half %b, i32 %x, i32 %y) {
  %is_less = fcmp olt half %a, %b
  %chosen = select i1 %is_less, i32 %x, i32 %y
  ret i32 %chosen
}

define float @v_fma_mix_f32(<2 x half> %pair, float %b) {
  %high = extractelement <2 x half> %pair, i32 1
  %a = fpext half %high to float
  %negated = fneg float %a
  %sum = call float @llvm.fma.f32(float %negated, float %b, float 2.0)
  ret float %sum
}
; CHECK-LABEL: v_fma_mix_f32:
; CHECK: v_fma_mix_f32 v0, -v0, v1, {{.*}} op_sel:[1,0,0] op_sel_hi:[1,0,0]

define float @widen_high(<2 x half> %pair) {
  %high = extractelement <2 x half> %pair, i32 1
  %wide = fpext half %high to float
  ret float %wide
}
; CHECK-LABEL: widen_high:
; RDNA-CHECK: v_fma_mix_f32 v0, v0, 0x3c00, neg(0) op_sel:[1,0,0]
; CDNA-CHECK: v_cvt_f32_f16_sdwa {{.*}} src0_sel:WORD_1

define <2 x bfloat> @rounded_pair(float %a, float %b) {
  %low = fptrunc float %a to bfloat
  %high = fptrunc float %b to bfloat
  %first = insertelement <2 x bfloat> poison, bfloat %low, i32 0
  %both = insertelement <2 x bfloat> %first, bfloat %high, i32 1
  ret <2 x bfloat> %both
}
; CHECK-LABEL: rounded_pair:
; CHECK: v_add3_u32
; CHECK: v_cmp_u_f32
; CHECK: 0x7060302

define float @v_and_b32.bfloat(<2 x bfloat> %pair) {
  %high = extractelement <2 x bfloat> %pair, i32 1
  %wide = fpext bfloat %high to float
  ret float %wide
}
; CHECK-LABEL: v_and_b32.bfloat:
; CHECK: v_and_b32_e32 v0, 0xffff0000, v0

define void @store_high(ptr addrspace(1) %to, <2 x i16> %pair) {
  %high = extractelement <2 x i16> %pair, i32 1
  store i16 %high, ptr addrspace(1) %to
  ret void
}
; CHECK-LABEL: store_high:
; CHECK: _d16_hi{{.*}} v[0:1], v2, off

; With error correction, as on CDNA, a `d16` load would clear the other half.
define <2 x i16> @load_high(ptr addrspace(3) %from, i16 %low) {
  %high = load i16, ptr addrspace(3) %from
  %first = insertelement <2 x i16> poison, i16 %low, i32 0
  %both = insertelement <2 x i16> %first, i16 %high, i32 1
  ret <2 x i16> %both
}
; CHECK-LABEL: load_high:
; RDNA-CHECK: ds_load_u16_d16_hi v1, v0
; CDNA-CHECK: ds_read_u16 v

define <2 x i16> @load_before_store(ptr addrspace(3) %from, i16 %low) {
  %high = load i16, ptr addrspace(3) %from
  store i16 %low, ptr addrspace(3) %from
  %first = insertelement <2 x i16> poison, i16 %low, i32 0
  %both = insertelement <2 x i16> %first, i16 %high, i32 1
  ret <2 x i16> %both
}
; CHECK-LABEL: load_before_store:
; CHECK-NOT: d16
; CHECK: v_perm_b32

define <2 x half> @v_cvt_pk(float %a, float %b) {
  %both = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %a, float %b)
  ret <2 x half> %both
}
