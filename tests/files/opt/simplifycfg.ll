; test: compile --stop-after dce
; IMPROVES: simplifycfg instructions
declare void @effect()

define i32 @known() {
  switch i32 2, label %other [ i32 2, label %two ] ; REMARK: this always goes to `%two`
other:
  call void @effect()
  br label %two
two:
  %x = phi i32 [ 7, %0 ], [ 8, %other ]
  ret i32 %x
}
; CHECK-NOT: @effect
; CHECK: ret i32 7

define i32 @magnitude(i32 %x) {
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %flip, label %done ; REMARK: replaced this branch by `select`
flip:
  %minus = sub i32 0, %x
  br label %done
done:
  %y = phi i32 [ %minus, %flip ], [ %x, %0 ]
  ret i32 %y
}
; CHECK: select i1 %negative, i32 %minus, i32 %x

; The load must not run when the pointer is null.
define void @both(ptr %p) {
  %some = icmp ne ptr %p, null
  br i1 %some, label %second, label %decide ; REMARK: this goes straight to `%no`
second:
  %flag = load i1, ptr %p
  br label %decide
decide:
  %and = phi i1 [ false, %0 ], [ %flag, %second ]
  br i1 %and, label %yes, label %no
yes:
  call void @effect()
  br label %no
no:
  ret void
}
; CHECK: br i1 %some, label %second, label %no
; CHECK: br i1 %flag, label %yes, label %no
