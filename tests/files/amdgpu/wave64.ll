; test: compile --target amdgpu
define amdgpu_kernel void @vote(ptr addrspace(1) %out, i32 %limit) "target-features"="+wavefrontsize64" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %below = icmp ult i32 %id, %limit
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %below)
  %either = select i1 %below, i32 %id, i32 7
  %odd = trunc i32 %either to i1
  br i1 %odd, label %write, label %done
write:
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  store volatile i32 %size, ptr addrspace(1) %out
  store volatile i64 %lanes, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
; CHECK: v_cndmask_b32{{.*}}, vcc
; A mask that was just read is overwritten, so the write is waited for.
; CHECK: v_cmp_{{.*}} vcc,
; CHECK-NEXT: s_waitcnt_depctr depctr_va_vcc(0)
; CHECK: s_and_b64 exec, exec, vcc
; CHECK: v_mov_b32_e32 v{{[0-9]+}}, 64
; CHECK: .amdhsa_wavefront_size32 0
; CHECK: .wavefront_size: 64
