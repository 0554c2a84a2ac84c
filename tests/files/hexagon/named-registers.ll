; test: compile
declare void @work()

; CHECK-LABEL: timed:
; CHECK: = c15:14
; CHECK: call work
; CHECK: = c15:14
define i64 @timed() {
  %before = call i64 @llvm.readcyclecounter()
  call void @work()
  %after = call i64 @llvm.readcyclecounter()
  %spent = sub i64 %after, %before
  ret i64 %spent
}

; CHECK-LABEL: control:
; CHECK: [[STACK:r[0-9]+]] = r29
; CHECK: ugp = [[STACK]]
; CHECK: r0 = ugp
define ptr @control() {
  %stack = call i32 @llvm.read_register.i32(metadata !2)
  call void @llvm.write_register.i32(metadata !3, i32 %stack)
  %thread = call ptr @llvm.thread.pointer.p0()
  ret ptr %thread
}

define i32 @not_reserved() {
  %x = call i32 @llvm.read_register.i32(metadata !0) ; error[unsupported]: keeps its own values in `r19`
  ret i32 %x
}

define i32 @unknown() {
  %x = call i32 @llvm.read_register.i32(metadata !1) ; error[unsupported]: there is no register `eax`
  ret i32 %x
}

!0 = !{!"r19"}
!1 = !{!"eax"}
!2 = !{!"sp"}
!3 = !{!"ugp"}
