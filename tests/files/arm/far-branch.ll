; test: compile --target arm
; EXIT: 3

; CHECK-LABEL: main:
; CHECK: b{{eq|ne}} .+12
; CHECK-NEXT: ldr pc, [pc, #-4]
; CHECK-NEXT: .long .LBB
define i32 @main() {
entry:
  br label %again
again:
  %trips = phi i32 [ 0, %entry ], [ %next, %again ]
  call void asm sideeffect "ldr pc, [pc, #-4]; .long 1f; .space 33554432; 1:", ""()
  %next = call i32 asm sideeffect "add $0, $1, #1", "=r,r"(i32 %trips)
  %more = icmp ne i32 %next, 3
  br i1 %more, label %again, label %done ; REMARK: done arm-cp-islands: {{.*}}beyond the 32 MiB that `b` reaches
done:
  ret i32 %next
}
