; test: compile
@own = thread_local global i32 0
@other = external thread_local global i32

; CHECK-LABEL: local_exec:
; CHECK: = ugp
; CHECK: ##own@TPREL
define ptr @local_exec() {
  %at = call ptr @llvm.threadlocal.address.p0(ptr @own)
  ret ptr %at
}

; CHECK-LABEL: initial_exec:
; CHECK: memw(##other@IE)
define ptr @initial_exec() {
  %at = call ptr @llvm.threadlocal.address.p0(ptr @other)
  ret ptr %at
}
