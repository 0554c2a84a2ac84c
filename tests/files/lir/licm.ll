; test: compile --stop-after licm
define void @fill(ptr noalias %out, ptr %limit, ptr %flag, i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %end = load i32, ptr %limit ; REMARK: done licm: hoisted
  %product = mul i32 %x, %y ; REMARK: done licm: hoisted
  %odd = trunc i32 %i to i1
  br i1 %odd, label %guarded, label %latch
guarded:
  %maybe = load i32, ptr %flag
  %sum = add i32 %maybe, %product
  %to = getelementptr i32, ptr %out, i32 %i
  store i32 %sum, ptr %to
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
; CHECK: load v1
; CHECK-NEXT: mul
; CHECK: phi
; The pointer of a load that may not run may be invalid.
; CHECK: load v2
