; test: compile --target amdgpu --prefix RDNA
; test: compile --target amdgpu --cpu gfx942 --prefix CDNA

; Two chains of loads go side by side, and each wait is for no more than is needed.
; CHECK-LABEL: gather:
; RDNA-CHECK: s_clause 1
; CHECK: global_load
; CHECK-NEXT: global_load
; CHECK-NEXT: s_waitcnt vmcnt(1)
; CHECK-NEXT: global_load
; CHECK-NEXT: s_waitcnt vmcnt(1)
; CHECK-NEXT: global_load
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK: global_store
define void @gather(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %out) {
  %first = load ptr addrspace(1), ptr addrspace(1) %p
  %a = load i32, ptr addrspace(1) %first
  %second = load ptr addrspace(1), ptr addrspace(1) %q
  %b = load i32, ptr addrspace(1) %second
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; A store at another offset from the same registers, or in another address space, is no obstacle.
; CHECK-LABEL: apart:
; CHECK: global_load
; CHECK-NEXT: global_load
; CHECK-DAG: global_store
; CHECK-DAG: ds_
define i32 @apart(ptr addrspace(1) %p, ptr addrspace(3) %shared) {
  %a = load i32, ptr addrspace(1) %p
  %square = mul i32 %a, %a
  store i32 %square, ptr addrspace(1) %p
  store i32 %square, ptr addrspace(3) %shared
  %next = getelementptr i32, ptr addrspace(1) %p, i32 64
  %b = load i32, ptr addrspace(1) %next
  ret i32 %b
}

; CHECK-LABEL: may_alias:
; CHECK: global_load
; CHECK: global_store
; CHECK: global_load
define i32 @may_alias(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  %square = mul i32 %a, %a
  store i32 %square, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q ; REMARK: it must follow a store that may alias it
  ret i32 %b
}

; Arithmetic that does not need the load runs before the wait.
; CHECK-LABEL: late_wait:
; CHECK: global_load
; CHECK: v_mul_lo_u32
; CHECK: s_waitcnt vmcnt(0)
define { i32, i32 } @late_wait(ptr addrspace(1) %p, i32 %x, i32 %y) {
  %a = load i32, ptr addrspace(1) %p
  %masked = xor i32 %a, 77
  %product = mul i32 %x, %y
  %pair = insertvalue { i32, i32 } poison, i32 %masked, 0
  %both = insertvalue { i32, i32 } %pair, i32 %product, 1
  ret { i32, i32 } %both
}

; With the scalar load still running, each trip could only wait for both of its LDS loads at once.
; CHECK-LABEL: lds_loop:
; CHECK: s_load
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: .LBB
; CHECK: s_waitcnt lgkmcnt(1)
define i32 @lds_loop(ptr addrspace(4) inreg %table, ptr addrspace(3) %p, ptr addrspace(3) %q, i32 inreg %count) {
entry:
  %factor = load i32, ptr addrspace(4) %table
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %left = getelementptr i32, ptr addrspace(3) %p, i32 %i
  %right = getelementptr i32, ptr addrspace(3) %q, i32 %i
  %a = load i32, ptr addrspace(3) %left
  %b = load i32, ptr addrspace(3) %right
  %scaled = mul i32 %a, %factor
  %mixed = xor i32 %scaled, %sum
  %total = sub i32 %mixed, %b
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
