; test: compile --cpu hexagonv67
; With its extender the jump no longer fits in its packet, and is taken apart. The compare must keep its constant.
; EXIT: 21
@out = global [3 x i32] zeroinitializer

define i32 @choose(i32 %low, i32 %high, i32 %x, i32 %y, ptr %p) noinline {
entry:
  %raised = shl i32 %high, 8
  %both = or i32 %low, %raised
  %sum = add i32 %x, %y
  %mixed = xor i32 %x, %y
  %other = icmp ne i32 %both, 1
  br i1 %other, label %far, label %near, !prof !0
near:
  call void asm sideeffect "jump 1f\0A.space 2048\0A1:", "r,r"(i32 %sum, i32 %mixed)
  ret i32 21
far:
  store volatile i32 %sum, ptr %p
  store volatile i32 %mixed, ptr %p
  ret i32 3
}
; CHECK-NOT: #-1)

define i32 @main() {
  %result = call i32 @choose(i32 1, i32 0, i32 5, i32 6, ptr @out)
  ret i32 %result
}

!0 = !{!"branch_weights", i32 1, i32 99}
