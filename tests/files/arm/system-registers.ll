; test: compile
; EXIT: 1
target triple = "armv7a-unknown-linux-gnueabihf"

; CHECK-LABEL: named:
; CHECK: mrc p15, #0, [[ID:r[0-9]+]], c13, c0, #3
; CHECK: mcr p15, #0, [[ID]], c13, c0, #2
; CHECK: mrrc p15, #1, [[LOW:r[0-9]+]], [[HIGH:r[0-9]+]], c14
; CHECK: mcrr p15, #3, [[LOW]], [[HIGH]], c14
; CHECK: mrs [[STATUS:r[0-9]+]], apsr
; CHECK: msr spsr_fc, [[STATUS]]
; CHECK: vmrs [[FP:r[0-9]+]], fpscr
; CHECK: vmsr fpexc, [[FP]]
define void @named() {
  %id = call i32 @llvm.read_volatile_register.i32(metadata !0)
  call void @llvm.write_register.i32(metadata !1, i32 %id)
  %time = call i64 @llvm.read_volatile_register.i64(metadata !2)
  call void @llvm.write_register.i64(metadata !3, i64 %time)
  %status = call i32 @llvm.read_volatile_register.i32(metadata !4)
  call void @llvm.write_register.i32(metadata !5, i32 %status)
  %fp = call i32 @llvm.read_volatile_register.i32(metadata !6)
  call void @llvm.write_register.i32(metadata !7, i32 %fp)
  ret void
}

; CHECK-LABEL: cycles:
; CHECK: mrc p15, #0, r0, c9, c13, #0
; CHECK: mov r1, #0
define i64 @cycles() {
  %count = call i64 @llvm.readcyclecounter()
  ret i64 %count
}

; CHECK-LABEL: no_counter:
; CHECK-NOT: mrc
; CHECK: bx lr
define i64 @no_counter() "target-features"="-perfmon" {
  %count = call i64 @llvm.readcyclecounter()
  ret i64 %count
}

; The hook pops the return address that is pushed for it.
define void @__gnu_mcount_nc() naked {
  call void asm sideeffect "mov r12, lr\0Apop {lr}\0Abx r12", ""()
  unreachable
}

; CHECK-LABEL: main:
; CHECK: push {lr}
; CHECK-NEXT: bl __gnu_mcount_nc
define i32 @main() "instrument-function-entry-inlined"="llvm.arm.gnu.eabi.mcount" {
  %to_nearest = call i32 @llvm.get.rounding()
  ret i32 %to_nearest
}

!0 = !{!"cp15:0:c13:c0:3"}
!1 = !{!"p15:0:c13:c0:2"}
!2 = !{!"cp15:1:c14"}
!3 = !{!"cp15:3:c14"}
!4 = !{!"CPSR"}
!5 = !{!"spsr"}
!6 = !{!"fpscr"}
!7 = !{!"fpexc"}
