; test: compile --cpu cortex-a7 --prefix A7
; test: compile --cpu cortex-a8 --prefix A8
; EXIT: 17
target triple = "thumbv7-unknown-linux-gnueabi"
; note[other-machine]: A32 replaces Thumb

; CHECK: .arm
; CHECK-LABEL: quotient:
; A7-CHECK: sdiv
; A8-CHECK: __aeabi_idiv
define i32 @quotient(i32 %a, i32 %b) noinline {
  %r = sdiv i32 %a, %b
  ret i32 %r
}

; The base standard passes floats in core registers.
; CHECK-LABEL: doubled:
; CHECK: vmov d{{[0-9]+}}, r0, r1
define arm_aapcscc double @doubled(double %x) noinline {
  %r = fadd double %x, %x
  ret double %r
}

define i32 @main() {
  %a = call i32 @quotient(i32 -100, i32 -7)
  %real = call arm_aapcscc double @doubled(double 1.5)
  %b = fptosi double %real to i32
  %r = add i32 %a, %b
  ret i32 %r
}
