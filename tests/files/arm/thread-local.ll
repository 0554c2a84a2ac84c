; test: compile
; EXIT: 12
target triple = "armv7a-unknown-linux-gnueabihf"

@dynamic = thread_local global i32 0
@initial = thread_local(initialexec) global i32 0
@fixed = internal thread_local(localexec) global i32 0

; CHECK-LABEL: general_dynamic:
; CHECK: __tls_get_addr
; CHECK: .long dynamic(TLSGD)-(.LPC
define ptr @general_dynamic() noinline {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @dynamic)
  ret ptr %address
}

; CHECK-LABEL: initial_exec:
; CHECK: mrc p15, #0, r{{[0-9]+}}, c13, c0, #3
; CHECK: .long initial(GOTTPOFF)-(.LPC
define ptr @initial_exec() noinline "target-features"="+read-tp-tpidruro" {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @initial)
  ret ptr %address
}

; CHECK-LABEL: local_exec:
; CHECK: bl __aeabi_read_tp
; CHECK: .long fixed(TPOFF)
define ptr @local_exec() noinline {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @fixed)
  ret ptr %address
}

; The one module's variables start two words after the thread pointer.
define ptr @__tls_get_addr(ptr %index) noinline "target-features"="+read-tp-tpidruro" {
  %field = getelementptr i8, ptr %index, i32 4
  %offset = load i32, ptr %field
  %thread = call ptr @llvm.thread.pointer.p0()
  %start = getelementptr i8, ptr %thread, i32 8
  %address = getelementptr i8, ptr %start, i32 %offset
  ret ptr %address
}

define i32 @main() {
  %a = call ptr @general_dynamic()
  %b = call ptr @initial_exec()
  %c = call ptr @local_exec()
  store volatile i32 3, ptr %a
  store volatile i32 4, ptr %b
  store volatile i32 5, ptr %c
  %x = load volatile i32, ptr %a
  %y = load volatile i32, ptr %b
  %z = load volatile i32, ptr %c
  %xy = add i32 %x, %y
  %r = add i32 %xy, %z
  ret i32 %r
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
