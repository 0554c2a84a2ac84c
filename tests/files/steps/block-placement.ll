; test: compile --cpu hexagonv67
; test: compile --target arm
; IMPROVES: block-placement steps
; EXIT: 49
@last = global i32 0

define void @record(i32 %x) {
  store volatile i32 %x, ptr @last
  ret void
}

; The usual way falls through to the end of the loop, and only the rare one needs a jump.
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %common = icmp ne i32 %i, 13
  br i1 %common, label %usual, label %rare, !prof !0
usual:
  call void @record(i32 %i)
  br label %latch
rare:
  call void @record(i32 100)
  call void @record(i32 200)
  store volatile i32 0, ptr @last
  br label %latch
latch:
  %seen = load volatile i32, ptr @last
  %twice = shl i32 %seen, 1
  store volatile i32 %twice, ptr @last
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 49
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

!0 = !{!"branch_weights", i32 48, i32 1}
