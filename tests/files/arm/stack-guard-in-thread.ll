; test: compile
target triple = "armv7a-unknown-linux-gnueabihf"

; CHECK-NOT: __stack_chk_guard
; CHECK: mrc p15, #0, [[GUARD:r[0-9]+]], c13, c0, #3
; CHECK-NEXT: add [[GUARD]], [[GUARD]], #4096
; CHECK-NEXT: ldr [[GUARD]], {{.}}[[GUARD]], #8]
; CHECK: __stack_chk_fail
define void @guarded() sspreq {
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"stack-protector-guard", !"tls"}
!1 = !{i32 1, !"stack-protector-guard-offset", i32 4104}
