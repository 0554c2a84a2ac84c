; test: compile --target amdgpu --cpu gfx942
; A function that is named like a mnemonic must have that instruction, both here and from llc.

define float @v_cvt_f32_fp8(i32 %bytes) {
  %float = call float @llvm.amdgcn.cvt.f32.fp8(i32 %bytes, i32 2)
  ret float %float
}
; CHECK-LABEL: v_cvt_f32_fp8:
; CHECK: src0_sel:BYTE_2

define <2 x float> @v_cvt_pk_f32_bf8(i32 %bytes) {
  %floats = call <2 x float> @llvm.amdgcn.cvt.pk.f32.bf8(i32 %bytes, i1 true)
  ret <2 x float> %floats
}
; CHECK-LABEL: v_cvt_pk_f32_bf8:
; CHECK: src0_sel:WORD_1

define i32 @v_cvt_pk_fp8_f32(float %a, float %b, float %c, float %d) {
  %low = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %b, i32 0, i1 false)
  %both = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %c, float %d, i32 %low, i1 true)
  %flipped = xor i32 %both, -1
  ret i32 %flipped
}
; CHECK-LABEL: v_cvt_pk_fp8_f32:
; CHECK: v2, v3 op_sel:[0,0,1]
; CHECK-NEXT: s_nop 0

define i32 @v_dot2_i32_i16(<2 x i16> %a, <2 x i16> %b, i32 %sum) {
  %dot = call i32 @llvm.amdgcn.sdot2(<2 x i16> %a, <2 x i16> %b, i32 %sum, i1 true)
  ret i32 %dot
}

define i64 @s_memtime() {
  %time = call i64 @llvm.amdgcn.s.memtime()
  ret i64 %time
}

define i32 @own_bit(i64 inreg %mask) {
  %bit = call i1 @llvm.amdgcn.inverse.ballot.i64(i64 %mask)
  %chosen = select i1 %bit, i32 3, i32 5
  ret i32 %chosen
}
; CHECK-LABEL: own_bit:
; CHECK: v_cndmask_b32_e64 {{.*}}, s[0:1]

define amdgpu_kernel void @v_mfma_f32_16x16x4_f32.asm(ptr addrspace(1) %out, float %a, i32 %trips) {
entry:
  br label %loop
loop:
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %next, %loop ]
  %trip = phi i32 [ 0, %entry ], [ %later, %loop ]
  %next = call <4 x float> asm sideeffect "v_mfma_f32_16x16x4_f32 $0, $1, $1, $0", "=a,v,0"(float %a, <4 x float> %sum)
  %later = add i32 %trip, 1
  %again = icmp ne i32 %later, %trips
  br i1 %again, label %loop, label %done
done:
  store <4 x float> %next, ptr addrspace(1) %out
  ret void
}
; CHECK-LABEL: v_mfma_f32_16x16x4_f32.asm:
; CHECK: v_mfma_f32_16x16x4_f32 a[0:3], v0, v0, a[0:3]
; CHECK-NOT: v_accvgpr
; CHECK: s_cbranch
