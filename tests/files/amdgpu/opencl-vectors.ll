; test: compile --target amdgpu --cpu gfx90a

; The index counts whole vectors, and a vector of three lanes has no padding.
; CHECK-LABEL: third:
; CHECK: global_load_dwordx3 v[{{.*}}], v[0:1], off offset:24
define <3 x float> @third(ptr addrspace(1) %p) {
  %r = call <3 x float> @_Z6vload3mPU3AS1Kf(i64 2, ptr addrspace(1) %p)
  ret <3 x float> %r
}

; The fourth lane of the two registers is not stored.
; CHECK-LABEL: halfwords:
; CHECK-DAG: ds_write_b16 v2, v0 offset:6
; CHECK-DAG: offset:8
; CHECK-DAG: ds_write_b16 v2, v1 offset:10
; CHECK-NOT: offset:12
define void @halfwords(<3 x i16> %x, ptr addrspace(3) %p) {
  call void @_Z7vstore3Dv3_smPU3AS3s(<3 x i16> %x, i64 1, ptr addrspace(3) %p)
  ret void
}

; Four bytes are one dword.
; CHECK-LABEL: bytes:
; CHECK: global_load_dword {{v[0-9]+}}, v[0:1], off offset:4
; CHECK: global_store_dword v[0:1], {{v[0-9]+}}, off offset:12
define void @bytes(ptr addrspace(1) %p) {
  %x = call <4 x i8> @_Z6vload4mPU3AS1Kh(i64 1, ptr addrspace(1) %p)
  call void @_Z7vstore4Dv4_hmPU3AS1h(<4 x i8> %x, i64 3, ptr addrspace(1) %p)
  ret void
}

; CHECK-LABEL: rounded:
; CHECK: v_floor_f32
; CHECK: v_cvt_u32_f32
; CHECK: v_min_u32{{.*}}0xff
define zeroext i8 @rounded(float %x) {
  %r = call zeroext i8 @_Z21convert_uchar_sat_rtnf(float %x)
  ret i8 %r
}

declare <3 x float> @_Z6vload3mPU3AS1Kf(i64, ptr addrspace(1))
declare void @_Z7vstore3Dv3_smPU3AS3s(<3 x i16>, i64, ptr addrspace(3))
declare <4 x i8> @_Z6vload4mPU3AS1Kh(i64, ptr addrspace(1))
declare void @_Z7vstore4Dv4_hmPU3AS1h(<4 x i8>, i64, ptr addrspace(1))
declare zeroext i8 @_Z21convert_uchar_sat_rtnf(float)
