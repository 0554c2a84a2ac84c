; test: compile --cpu hexagonv67
; test: compile --target arm
; IMPROVES: sink steps
; EXIT: 190
@last = global i32 0

define void @record(i32 %x) {
  store volatile i32 %x, ptr @last
  ret void
}

; Only one call in twenty needs the products.
define i32 @checked(i32 %x) {
entry:
  %square = mul i32 %x, %x
  %fourth = mul i32 %square, %square
  %code = mul i32 %fourth, %x
  %odd = icmp eq i32 %x, 13
  br i1 %odd, label %report, label %done
report:
  call void @record(i32 %code)
  br label %done
done:
  ret i32 %x
}

define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %result = call i32 @checked(i32 %i)
  %total = add i32 %sum, %result
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 20
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
