; test: compile --target hexagon
declare void @work(i32)
declare void @banned() "dontcall-error"="not in an interrupt"
declare void @slow() "dontcall-warn"="use the table"

; CHECK-LABEL: no_tail_call:
; CHECK: call work
define void @no_tail_call() "disable-tail-calls"="true" {
  tail call void @work(i32 0)
  ret void
}

; CHECK-LABEL: no_table:
; CHECK-NOT: .LJTI
define i32 @no_table(i32 %x) "no-jump-tables"="true" {
  switch i32 %x, label %a [ i32 0, label %b  i32 1, label %c  i32 2, label %d  i32 3, label %e  i32 4, label %b
                            i32 5, label %d  i32 6, label %c  i32 7, label %e ]
a:
  ret i32 7
b:
  call void @work(i32 1)
  ret i32 1
c:
  call void @work(i32 2)
  ret i32 9
d:
  call void @work(i32 3)
  ret i32 4
e:
  call void @slow() ; warning[forbidden-call]: use the table
  ret i32 2
}

define void @forbidden() {
  call void @banned() ; error[forbidden-call]: not in an interrupt
  ret void
}

define void @large() "warn-stack-size"="64" { ; warning[frame-size]: more than the limit of 64
  %buffer = alloca [100 x i8]
  store volatile i8 0, ptr %buffer
  ret void
}
