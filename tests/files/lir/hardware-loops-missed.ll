; test: compile
declare void @step()

define void @with_call(i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @step()
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %end, label %loop ; REMARK: missed hardware-loops: this is not a hardware loop: it makes a call
  ; ^ REMARK: done loop-reduce: this loop now counts down to zero
end:
  ret void
}

; A count of zero makes 2^32 trips, and the hardware would make one.
define void @may_wrap(ptr %port, i32 %count) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  store volatile i32 1, ptr %port
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %end, label %loop ; REMARK: missed hardware-loops: this is not a hardware loop: its counter may wrap around
end:
  ret void
}
; CHECK-NOT: loop0
