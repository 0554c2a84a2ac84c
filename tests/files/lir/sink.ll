; test: compile --stop-after sink
declare void @fail(i32) noreturn

define i32 @checked(i32 %x, i32 %y) {
entry:
  %code = mul i32 %x, %y ; REMARK: done sink: sank an operation
  %bad = icmp ugt i32 %x, %y
  br i1 %bad, label %error, label %fine ; REMARK: analysis branch-prob: one side of this branch never returns
error:
  call void @fail(i32 %code)
  unreachable
fine:
  ret i32 %x
}
; CHECK: branch
; CHECK: mul
