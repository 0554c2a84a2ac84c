; test: compile --target amdgpu
; IMPROVES: si-shrink-instructions words
; IMPROVES: vgpr-coalescer instructions
define amdgpu_kernel void @count(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %none = icmp eq i32 %n, 0
  br i1 %none, label %done, label %loop ; REMARK: this branch is uniform
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, %n
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %after ; REMARK: this branch is divergent
after:
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %next, ptr addrspace(1) %place
  %odd = trunc i32 %next to i1
  br i1 %odd, label %mark, label %done
mark:
  store i32 0, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
; REMARK: uniform: the same in all lanes
; REMARK: divergent: each lane has its own
; REMARK: occupancy is 16 of 16 waves per SIMD
; The counter is scalar, but each lane keeps the value with which it left.
; CHECK: s_cbranch_scc
; CHECK: s_add_i32 [[NEXT:s[0-9]+]],
; CHECK: v_mov_b32_e32 [[KEPT:v[0-9]+]], [[NEXT]]
; CHECK: s_cbranch_execnz
; CHECK: s_mov_b32 exec_lo,
; CHECK: global_store_b32 v{{[0-9]+}}, [[KEPT]], s[

define i32 @short_arm(i32 %x, i32 %y) {
entry:
  %small = icmp ult i32 %x, 9
  br i1 %small, label %arm, label %join
arm:
  %quotient = udiv i32 %y, 7
  %product = mul i32 %quotient, %x
  %read = call i32 @llvm.amdgcn.readfirstlane(i32 %product)
  br label %join
join:
  %result = phi i32 [%y, %entry], [%read, %arm]
  ret i32 %result
}
; CHECK-LABEL: short_arm:
; CHECK: s_and_saveexec_b32 [[SAVED:s[0-9]+]], vcc_lo
; CHECK-NEXT: s_cbranch_execz
; CHECK: s_mov_b32 exec_lo, [[SAVED]]
