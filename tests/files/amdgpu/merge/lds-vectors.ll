; test: compile --cpu gfx942
target triple = "amdgcn-amd-amdhsa"

; A vector of halves is cut into dwords, which must come together again in the widest form that is aligned.
; CHECK-LABEL: four:
; CHECK: ds_read_b64
; CHECK: ds_write_b64
define void @four(ptr addrspace(3) %to, ptr addrspace(3) %from) {
  %v = load <4 x half>, ptr addrspace(3) %from, align 8
  store <4 x half> %v, ptr addrspace(3) %to, align 8
  ret void
}

; CHECK-LABEL: eight:
; CHECK: ds_read2_b64 v[0:3], {{v[0-9]+}} offset1:1
define <8 x half> @eight(ptr addrspace(3) %from) {
  %v = load <8 x half>, ptr addrspace(3) %from, align 8
  ret <8 x half> %v
}

; CHECK-LABEL: unaligned:
; CHECK: ds_read2_b32
define <4 x half> @unaligned(ptr addrspace(3) %from) {
  %v = load <4 x half>, ptr addrspace(3) %from, align 4
  ret <4 x half> %v
}
