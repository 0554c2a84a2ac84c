; test: compile --cpu hexagonv67
; IMPROVES: machine-latecleanup instructions
; EXIT: 9
@numbers = global [3 x i32] [i32 2, i32 3, i32 4]

define i32 @same(i32 %x) noinline {
  ret i32 %x
}

; The zero for the early way out is also the sum that the loop starts with.
define i32 @sum(ptr %from, i32 %count) noinline { ; REMARK: done machine-latecleanup: {{.*}}its result is still in place
entry:
  %any = icmp sgt i32 %count, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %place = getelementptr i32, ptr %from, i32 %i
  %number = load i32, ptr %place
  %term = call i32 @same(i32 %number)
  %total = add i32 %sum, %term
  %next = add nuw i32 %i, 1
  %last = icmp eq i32 %next, %count
  br i1 %last, label %done, label %loop
done:
  %result = phi i32 [ 0, %entry ], [ %total, %loop ]
  ret i32 %result
}

define i32 @main() {
  %all = call i32 @sum(ptr @numbers, i32 3)
  %none = call i32 @sum(ptr @numbers, i32 0)
  %both = add i32 %all, %none
  ret i32 %both
}
