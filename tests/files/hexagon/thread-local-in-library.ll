; test: compile
@general = external thread_local global i32
@initial = external thread_local(initialexec) global i32

; CHECK-LABEL: general_dynamic:
; CHECK: allocframe
; CHECK: r0 = add({{r[0-9]+}},##general@GDGOT)
; CHECK: call general@GDPLT
define ptr @general_dynamic() {
  %at = call ptr @llvm.threadlocal.address.p0(ptr @general)
  ret ptr %at
}

; CHECK-LABEL: initial_exec:
; CHECK: ##initial@IEGOT)
define ptr @initial_exec() {
  %at = call ptr @llvm.threadlocal.address.p0(ptr @initial)
  ret ptr %at
}

; The call may use the loop registers, so it must not be inside a hardware loop.
; CHECK-LABEL: in_loop:
; CHECK-NOT: loop0(
; CHECK: call general@GDPLT
define void @in_loop(ptr %flag) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr @general
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
