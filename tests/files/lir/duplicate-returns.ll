; test: compile
; IMPROVES: duplicate-returns instructions
declare i32 @small(i32)
declare i32 @large(i32)

define i32 @dispatch(i32 %x) {
entry:
  %fits = icmp ult i32 %x, 64
  br i1 %fits, label %one, label %other
one:
  %first = tail call i32 @small(i32 %x) ; REMARK: done duplicate-returns
  br label %done
other:
  %second = tail call i32 @large(i32 %x)
  br label %done
done:
  %result = phi i32 [ %first, %one ], [ %second, %other ]
  ret i32 %result
}
; CHECK-NOT: call
