; test: compile --target amdgpu
define void @precise(ptr addrspace(1) %p, ptr addrspace(3) %q) "target-features"="+precise-memory" {
  store i32 1, ptr addrspace(1) %p
  store i32 2, ptr addrspace(3) %q
  ret void
}
; CHECK: global_store_b32
; CHECK-NEXT: s_waitcnt_vscnt null, 0
; CHECK: ds_store_b32
; CHECK-NEXT: s_waitcnt lgkmcnt(0)

define i32 @strict(ptr addrspace(1) %p) "target-features"="-unaligned-access-mode" {
  %x = load i32, ptr addrspace(1) %p, align 2
  ret i32 %x
}
; CHECK-LABEL: strict:
; CHECK: global_load_u16
; CHECK: global_load_u16

define <2 x float> @unmerged(ptr addrspace(1) %p) "target-features"="-load-store-opt" {
  %x = load <2 x float>, ptr addrspace(1) %p
  ret <2 x float> %x
}
; CHECK-LABEL: unmerged:
; CHECK: global_load_b32

define void @streams(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %x = load <4 x i32>, ptr addrspace(1) %from, !nontemporal !0
  store <4 x i32> %x, ptr addrspace(1) %to, !nontemporal !{i32 1}
  ret void
}
; CHECK-LABEL: streams:
; CHECK: global_load_b128 {{.*}} off slc dlc
; CHECK: global_store_b128 {{.*}} off glc slc dlc

define void @traps() {
  call void @llvm.trap()
  unreachable
}
; CHECK-LABEL: traps:
; CHECK: s_trap 2
; CHECK: s_sendmsg 1
; CHECK: s_sethalt 5

!0 = !{i32 1}
