; Parts of a word that go back to their places need no instructions.
; test: compile --target amdgpu

; CHECK-LABEL: halves:
; CHECK: ds_load_b32 [[WORD:v\d+]]
; CHECK-NOT: v_
; CHECK: global_store_b32 {{.*}}, [[WORD]], off
define void @halves(ptr addrspace(3) %from, ptr addrspace(1) %to) {
  %both = load <2 x half>, ptr addrspace(3) %from
  %low = extractelement <2 x half> %both, i64 0
  %high = extractelement <2 x half> %both, i64 1
  %first = insertelement <2 x half> poison, half %low, i64 0
  %second = insertelement <2 x half> %first, half %high, i64 1
  store <2 x half> %second, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: two_bytes:
; CHECK: v_and_b32_e32 v0, 0xff00ff, v0
; CHECK-NEXT: s_setpc_b64
define i32 @two_bytes(i32 %word) {
  %first = and i32 %word, 255
  %lowered = lshr i32 %word, 16
  %byte = and i32 %lowered, 255
  %third = shl i32 %byte, 16
  %both = xor i32 %first, %third
  ret i32 %both
}
