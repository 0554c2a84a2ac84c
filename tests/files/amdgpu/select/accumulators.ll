; test: compile --target amdgpu --cpu gfx90a
; test: compile --target amdgpu --cpu gfx942

; A small workgroup may have more than 256 registers, of which the rest can only be AGPRs.
define amdgpu_kernel void @in_agprs(ptr addrspace(3) %out, float %a, float %b, i32 %trips) "amdgpu-flat-work-group-size"="1,256" {
entry:
  br label %loop
loop:
  %sum0 = phi <32 x float> [ zeroinitializer, %entry ], [ %next0, %loop ]
  %sum1 = phi <32 x float> [ zeroinitializer, %entry ], [ %next1, %loop ]
  %sum2 = phi <32 x float> [ zeroinitializer, %entry ], [ %next2, %loop ]
  %sum3 = phi <32 x float> [ zeroinitializer, %entry ], [ %next3, %loop ]
  %trip = phi i32 [ 0, %entry ], [ %later, %loop ]
  %next0 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float %a, <32 x float> %sum0, i32 0, i32 0, i32 0)
  %next1 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float %b, <32 x float> %sum1, i32 0, i32 0, i32 0)
  %next2 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %b, float %a, <32 x float> %sum2, i32 0, i32 0, i32 0)
  %next3 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %b, float %b, <32 x float> %sum3, i32 0, i32 0, i32 0)
  %later = add i32 %trip, 1
  %again = icmp ne i32 %later, %trips
  br i1 %again, label %loop, label %done
done:
  store volatile <32 x float> %next0, ptr addrspace(3) %out
  store volatile <32 x float> %next1, ptr addrspace(3) %out
  store volatile <32 x float> %next2, ptr addrspace(3) %out
  store volatile <32 x float> %next3, ptr addrspace(3) %out
  ret void
}
; CHECK-LABEL: in_agprs:
; CHECK: v_mfma_{{.*}} a[{{\d+:\d+}}], v{{\d, v\d}}, a[
; CHECK-NOT: v_accvgpr
; CHECK: s_cbranch
; CHECK: .amdhsa_next_free_vgpr 132
; CHECK: .amdhsa_accum_offset 4

; The largest workgroup leaves 128 registers, so an accumulator is spilled.
define amdgpu_kernel void @in_scratch(ptr addrspace(3) %out, float %a, float %b, i32 %trips) "amdgpu-flat-work-group-size"="1,1024" {
entry:
  br label %loop
loop:
  %sum0 = phi <32 x float> [ zeroinitializer, %entry ], [ %next0, %loop ]
  %sum1 = phi <32 x float> [ zeroinitializer, %entry ], [ %next1, %loop ]
  %sum2 = phi <32 x float> [ zeroinitializer, %entry ], [ %next2, %loop ]
  %sum3 = phi <32 x float> [ zeroinitializer, %entry ], [ %next3, %loop ]
  %trip = phi i32 [ 0, %entry ], [ %later, %loop ]
  %next0 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float %a, <32 x float> %sum0, i32 0, i32 0, i32 0)
  %next1 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %a, float %b, <32 x float> %sum1, i32 0, i32 0, i32 0)
  %next2 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %b, float %a, <32 x float> %sum2, i32 0, i32 0, i32 0)
  %next3 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %b, float %b, <32 x float> %sum3, i32 0, i32 0, i32 0)
  %later = add i32 %trip, 1
  %again = icmp ne i32 %later, %trips
  br i1 %again, label %loop, label %done
done:
  store volatile <32 x float> %next0, ptr addrspace(3) %out
  store volatile <32 x float> %next1, ptr addrspace(3) %out
  store volatile <32 x float> %next2, ptr addrspace(3) %out
  store volatile <32 x float> %next3, ptr addrspace(3) %out
  ret void
}
; CHECK-LABEL: in_scratch:
; CHECK: scratch_store_dwordx4
; CHECK: .amdhsa_private_segment_fixed_size {{[1-9]}}

; What does not fit in 256 VGPRs waits in AGPRs.
define amdgpu_kernel void @spills_to_agprs(ptr addrspace(3) %place) "amdgpu-flat-work-group-size"="1,256" {
  %first = load volatile <128 x float>, ptr addrspace(3) %place
  %second = load volatile <128 x float>, ptr addrspace(3) %place
  store volatile <128 x float> %first, ptr addrspace(3) %place
  store volatile <128 x float> %second, ptr addrspace(3) %place
  ret void
}
; CHECK-LABEL: spills_to_agprs:
; CHECK: v_accvgpr_write_b32
; CHECK: v_accvgpr_read_b32
; CHECK: .amdhsa_private_segment_fixed_size 0
; CHECK: .agpr_count: 128
