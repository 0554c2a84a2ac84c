; test: compile --cpu hexagonv67
; test: compile --target arm
; IMPROVES: shrink-wrap steps
; EXIT: 92
@last = global i32 0

define void @record(i32 %x) {
  store volatile i32 %x, ptr @last
  ret void
}

; Each early result goes to the register of an argument that the rest must keep across a call.
define i32 @checked(i32 %x, i32 %limit) {
entry:
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %done, label %second
second:
  %beyond = icmp ugt i32 %x, %limit
  br i1 %beyond, label %done, label %work
work:
  call void @record(i32 %x)
  %seen = load volatile i32, ptr @last
  %product = mul i32 %seen, %limit
  %sum = add i32 %product, %x
  br label %done
done:
  %result = phi i32 [ 15, %entry ], [ 4, %second ], [ %sum, %work ]
  ret i32 %result
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %result = call i32 @checked(i32 %i, i32 2)
  %total = add i32 %sum, %result
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 20
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
