; title: From values to registers
; look: Phis become copies, most copies vanish, and each value that is left gets a register.
; pass: phi-node-elimination, register-coalescer, regalloc, postrapseudos, order-updates, machine-cp
target triple = "hexagon"

define i32 @fibonacci(i32 %limit, ptr %out) {
entry:
  br label %loop

loop:
  %a = phi i32 [ 0, %entry ], [ %b, %loop ]
  %b = phi i32 [ 1, %entry ], [ %c, %loop ]
  %n = phi i32 [ 5, %entry ], [ %next, %loop ]
  %c = add i32 %a, %b
  %next = xor i32 %n, %c
  store volatile i32 %n, ptr %out
  %more = icmp ult i32 %c, %limit
  br i1 %more, label %loop, label %done

done:
  %result = call i32 @report(i32 %b, i32 %limit, i32 %limit)
  %sum = add i32 %result, %limit
  ret i32 %sum
}

declare i32 @report(i32, i32, i32)
