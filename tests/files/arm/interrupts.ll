; test: compile
target triple = "armv7a-none-eabihf"

@ticks = global i32 0
@level = global float 0.0
declare void @work()

; CHECK-LABEL: leaf:
; CHECK: push {r0, r1, lr}
; CHECK: pop {r0, r1, lr}
; CHECK-NEXT: subs pc, lr, #4
define void @leaf() nounwind "interrupt"="IRQ" {
  %old = load volatile i32, ptr @ticks
  %new = add i32 %old, 1
  store volatile i32 %new, ptr @ticks
  ret void
}

; It keeps what a callee may overwrite, aligns the stack, and makes no tail call.
; CHECK-LABEL: caller:
; CHECK: push {r12}
; CHECK-NEXT: push {r0, r1, r2, r3, r4, r11, lr}
; CHECK: bfc sp, #0, #3
; CHECK-NEXT: bl work
; CHECK: pop {r12}
; CHECK-NEXT: subs pc, lr, #0
define void @caller() nounwind "interrupt"="SWI" {
  tail call void @work()
  ret void
}

; CHECK-LABEL: fast:
; CHECK-NOT: r12
; CHECK: subs pc, lr, #4
define void @fast() nounwind "interrupt"="FIQ" {
  call void @work()
  ret void
}

; CHECK-LABEL: own_floats:
; CHECK: vmrs r4, fpscr
; CHECK: vpush {d0
; CHECK: vpop {d0
; CHECK: vmsr fpscr, r4
define void @own_floats() nounwind "interrupt"="IRQ" {
  %old = load volatile float, ptr @level
  %new = fadd float %old, %old
  store volatile float %new, ptr @level
  ret void
}

; CHECK-LABEL: floats_of_callees:
; CHECK: vmrs r5, fpexc
; CHECK: vpush {d0, d1, d2, d3, d4, d5, d6, d7}
; CHECK: vpush {d16,
define void @floats_of_callees() nounwind "interrupt"="IRQ" "save-fp" {
  call void @work()
  ret void
}
