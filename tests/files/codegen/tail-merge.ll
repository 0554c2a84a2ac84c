; test: compile
; IMPROVES: tail-merge words
declare void @first()
declare void @second()
declare void @finish(i32, i32, i32)

; CHECK-COUNT-1: ##70000
; REMARK: done tail-merge: 2 blocks share one copy
define void @f(i1 %which) {
entry:
  br i1 %which, label %a, label %b
a:
  call void @first()
  call void @finish(i32 70000, i32 80000, i32 90000)
  ret void
b:
  call void @second()
  call void @finish(i32 70000, i32 80000, i32 90000)
  ret void
}
