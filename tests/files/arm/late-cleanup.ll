; test: compile --target arm
; IMPROVES: machine-latecleanup instructions
; EXIT: 7

define i32 @other(i32 %x) noinline {
  ret i32 %x
}

; The second branch reads the flags of the first compare.
; CHECK-LABEL: order:
; CHECK: cmp r0, r1
; CHECK-NOT: cmp
; CHECK: main:
define i32 @order(i32 %a, i32 %b) noinline {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %below, label %rest
rest:
  %more = icmp sgt i32 %a, %b
  br i1 %more, label %above, label %same ; REMARK: done machine-latecleanup: {{.*}}its result is still in place
below:
  %x = tail call i32 @other(i32 1)
  ret i32 %x
above:
  %y = tail call i32 @other(i32 2)
  ret i32 %y
same:
  ret i32 4
}

define i32 @main() {
  %a = call i32 @order(i32 1, i32 2)
  %b = call i32 @order(i32 2, i32 1)
  %c = call i32 @order(i32 2, i32 2)
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  ret i32 %r
}
