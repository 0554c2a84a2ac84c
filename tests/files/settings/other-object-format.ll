; test: compile
; CHECK-NOT: plain
target triple = "armv7-unknown-ios7.0.0" ; error[unsupported]: only ELF

define void @plain() {
  ret void
}
