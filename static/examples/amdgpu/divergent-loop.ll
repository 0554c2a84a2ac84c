; title: A loop that lanes leave one by one
; look: The wave goes round until its mask is empty. The count is scalar, but each lane keeps the one it left with.
; pass: si-lower-control-flow, amdgpu-isel, vgpr-coalescer, vgpr-regalloc, si-shrink-instructions
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @collatz(ptr addrspace(1) %steps) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = add i32 %id, 2
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %counted, %loop ]
  %odd = trunc i32 %x to i1
  %tripled = mul i32 %x, 3
  %up = add i32 %tripled, 1
  %down = lshr i32 %x, 1
  %next = select i1 %odd, i32 %up, i32 %down
  %counted = add i32 %count, 1
  %done = icmp eq i32 %next, 1
  br i1 %done, label %exit, label %loop
exit:
  %place = getelementptr i32, ptr addrspace(1) %steps, i32 %id
  store i32 %counted, ptr addrspace(1) %place
  ret void
}
