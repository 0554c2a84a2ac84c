; test: compile --cpu hexagonv67
; test: compile --target arm
; IMPROVES: shrink-wrap steps
; EXIT: 203
@last = global i32 0

define void @record(i32 %x) {
  store volatile i32 %x, ptr @last
  ret void
}

; Nineteen calls in twenty need no frame.
define i32 @seldom(i32 %x) {
entry:
  %buffer = alloca [8 x i32]
  %odd = icmp eq i32 %x, 13
  br i1 %odd, label %work, label %done
work:
  store volatile i32 %x, ptr %buffer
  call void @record(i32 %x)
  %twice = shl i32 %x, 1
  br label %done
done:
  %result = phi i32 [ %x, %entry ], [ %twice, %work ]
  ret i32 %result
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %result = call i32 @seldom(i32 %i)
  %total = add i32 %sum, %result
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 20
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
