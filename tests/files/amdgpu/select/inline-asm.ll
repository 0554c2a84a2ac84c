; test: compile --target amdgpu
; test: compile --target amdgpu --cpu gfx90a

define i32 @registers(i32 %x, i32 inreg %y) {
  %sum = call i32 asm "v_lshl_add_u32 $0, $1, $3, $2", "=&v,v,s,n"(i32 %x, i32 %y, i32 3)
  ret i32 %sum
}
; CHECK-LABEL: registers:
; CHECK: v_lshl_add_u32 v1, v0, 3, s{{\d+}}

define <8 x half> @tuple(ptr addrspace(3) %from) {
  %loaded = call <8 x half> asm sideeffect "ds_read_b128 $0, $1 offset:$2\0As_waitcnt lgkmcnt(0)", "=v,v,i,~{memory}"(ptr addrspace(3) %from, i32 256)
  ret <8 x half> %loaded
}
; CHECK-LABEL: tuple:
; CHECK: ds_read_b128 v[0:3], v0 offset:0x100

define i64 @scalar_pair(i64 %divergent) {
  %turned = call i64 asm "s_brev_b64 $0, $1", "=s,s"(i64 %divergent)
  ret i64 %turned
}
; CHECK-LABEL: scalar_pair:
; CHECK: v_readfirstlane_b32
; CHECK: v_readfirstlane_b32
; CHECK: s_brev_b64 s[

define float @named(float %x) {
  %twice = call float asm "v_add_f32 v8, $0, $0\0Av_mov_b32 $0, v8", "={v5},0,~{v8},~{vcc}"(float %x)
  ret float %twice
}
; CHECK-LABEL: named:
; CHECK: v_mov_b32_e32 v5, v0
; CHECK: v_add_f32 v8, v5, v5
; CHECK: v_mov_b32_e32 v0, v5

define i32 @is_waited_for(ptr addrspace(1) %from) {
  %x = load i32, ptr addrspace(1) %from
  %same = call i32 asm "; keep $0", "=v,0"(i32 %x)
  ret i32 %same
}
; CHECK-LABEL: is_waited_for:
; CHECK: global_load
; CHECK: s_waitcnt vmcnt(0)
; CHECK: keep v0
