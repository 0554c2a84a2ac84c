; test: compile
target triple = "armv7-unknown-linux-android24"

@counter = thread_local global i32 0

define i32 @emulated_tls() {
  %value = load i32, ptr @counter ; error[unsupported]: this triple's system emulates them in a library
  ret i32 %value
}

define void @unknown_exception() "interrupt"="NMI" { ; error[unsupported]: the kinds are `IRQ`
  ret void
}

define i32 @handler_with_result() "interrupt"="SWI" {
  ret i32 1 ; error[unsupported]: an `interrupt` handler that returns a value
}

define void @naked_with_frame() naked { ; error[unsupported]: a `naked` function that needs a stack frame
  %slot = alloca i32
  store volatile i32 1, ptr %slot
  unreachable
}

define void @hardened() "target-features"="+harden-sls-retbr" { ; error[unsupported]: `+harden-sls-retbr`
  ret void
}

define i32 @allocatable_register() {
  %value = call i32 @llvm.read_register.i32(metadata !0) ; error[unsupported]: this read of the register `r5`
  ret i32 %value
}

define void @wrong_modifier(i32 %x) {
  call void asm sideeffect "mov r0, ${0:H}", "r"(i32 %x) ; error[unsupported]: the modifier `H` on operand 0
  ret void
}

define void @constant_out_of_range() {
  call void asm sideeffect "mov r0, $0", "I"(i32 257) ; error[unsupported]: the constraint `I` for 257
  ret void
}

define void @lost_frame_pointer() "frame-pointer"="all" {
  call void asm sideeffect "mov r11, #0", "~{r11}"() ; warning[reserved-register]: overwrites `r11`
  ret void
}

!0 = !{!"r5"}
