; test: compile --cpu hexagonv67
; IMPROVES: pipeliner steps
; EXIT: 250
@samples = global [12 x i32] [i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11]

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr i32, ptr @samples, i32 %i
  %x = load i32, ptr %at
  %square = mul i32 %x, %x
  %total = add i32 %sum, %square
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 12
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
