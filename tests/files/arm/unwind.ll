; test: compile --disable-pass if-converter
target triple = "armv7a-unknown-linux-gnueabihf"

declare double @work(ptr)

; CHECK: .cfi_sections .debug_frame
; CHECK: .fnstart
; CHECK-NEXT: fixed:
; CHECK-NEXT: .cfi_startproc
; CHECK-NEXT: push {r4, lr}
; CHECK-NEXT: .save {r4, lr}
; CHECK-NEXT: .cfi_def_cfa_offset 8
; CHECK-NEXT: .cfi_offset 14, -4
; CHECK-NEXT: .cfi_offset 4, -8
; CHECK-NEXT: vpush {d8}
; CHECK-NEXT: .vsave {d8}
; CHECK-NEXT: .cfi_def_cfa_offset 16
; CHECK-NEXT: .cfi_offset 264, -16
; CHECK-NEXT: sub sp, sp, #24
; CHECK-NEXT: .pad #24
; CHECK-NEXT: .cfi_def_cfa_offset 40
; CHECK: vpop {d8}
; CHECK-NEXT: .cfi_def_cfa_offset 8
; CHECK-NEXT: .cfi_restore 264
; CHECK-NOT: .cantunwind
; CHECK: .fnend
define double @fixed(double %x) {
  %buffer = alloca [24 x i8], align 4
  call void asm sideeffect "", "~{r4}"()
  %y = call double @work(ptr %buffer)
  %r = fadd double %x, %y
  ret double %r
}

; CHECK-LABEL: variable:
; CHECK: .setfp r11, sp, #0
; CHECK-NEXT: .cfi_def_cfa 11, 8
define void @variable(i32 %n) nounwind uwtable {
  %buffer = alloca i8, i32 %n
  call double @work(ptr %buffer)
  ret void
}

; The way out before the prologue has no frame, though it stands after code that has one.
; CHECK-LABEL: late_frame:
; CHECK: pop {r4, pc}
; CHECK: .cfi_def_cfa_offset 0
; CHECK: .cfi_restore 14
; CHECK: .cantunwind
define i32 @late_frame(ptr %p, i32 %a) nounwind {
  %none = icmp eq ptr %p, null
  br i1 %none, label %quick, label %slow, !prof !1
quick:
  ret i32 0
slow:
  call double @work(ptr %p)
  call double @work(ptr null)
  ret i32 %a
}

!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !{!"branch_weights", i32 1, i32 1000}
