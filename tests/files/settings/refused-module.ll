; A refused module flag or byte order leaves no code at all.
; test: compile --target hexagon
; CHECK-NOT: plain
target datalayout = "E-p:32:32" ; error[unsupported]: `big-endian`

$largest = comdat largest ; error[unsupported]: comdat selection kind `largest`

define void @plain() {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard", !"tls"} ; error[unsupported]: `stack-protector-guard = tls`
