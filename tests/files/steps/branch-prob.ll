; test: compile --cpu hexagonv67
; test: compile --target arm
; IMPROVES: branch-prob steps
; EXIT: 49
@last = global i32 0

define void @record(i32 %x) {
  store volatile i32 %x, ptr @last
  ret void
}

; Nothing says which way is rare, but a number is seldom zero. So the other way gets the path without a jump.
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %before = load volatile i32, ptr @last
  %zero = icmp eq i32 %before, 0
  br i1 %zero, label %rare, label %usual
usual:
  call void @record(i32 %i)
  br label %latch
rare:
  call void @record(i32 100)
  call void @record(i32 200)
  store volatile i32 1, ptr @last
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
