; test: compile --disable-pass machine-scheduler
; IMPROVES: order-updates instructions

define void @powers(ptr %out, i32 %base, i32 %limit) {
entry:
  br label %loop
loop:
  %power = phi i32 [ 1, %entry ], [ %next, %loop ]
  %next = mul i32 %power, %base ; REMARK: so they can share a register
  store volatile i32 %power, ptr %out
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  ret void
}
