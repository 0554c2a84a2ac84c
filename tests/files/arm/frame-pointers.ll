; test: compile
; EXIT: 0
target triple = "armv7a-unknown-linux-gnueabihf"

; CHECK-LABEL: leaf_with_record:
; CHECK: push {r11, lr}
; CHECK: mov r11, sp
define void @leaf_with_record() nounwind "frame-pointer"="all" {
  ret void
}

; CHECK-LABEL: leaf_without:
; CHECK-NOT: r11
; CHECK: bx lr
define void @leaf_without() nounwind "frame-pointer"="non-leaf" {
  ret void
}

; CHECK-LABEL: only_reserved:
; CHECK-NOT: r11
; CHECK: .fnend
define i32 @only_reserved(i32 %x) nounwind "frame-pointer"="reserved" {
  call void asm sideeffect "", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r12},~{lr}"()
  ret i32 %x
}

; The record is the caller's `r11` with the return address above it.
; CHECK-LABEL: broken_record:
; CHECK: push {r4, r5, r11, lr}
; CHECK: add r11, sp, #8
define i32 @broken_record() noinline nounwind "frame-pointer"="all" {
  %saved = call i32 asm sideeffect "ldr $0, [r11, #4]", "=r,~{r4},~{r5}"()
  %true = call ptr @llvm.returnaddress(i32 0)
  %number = ptrtoint ptr %true to i32
  %r = sub i32 %saved, %number
  ret i32 %r
}

; CHECK-LABEL: misalignment:
; CHECK: bfc sp, #0, #6
define i32 @misalignment() noinline nounwind alignstack(64) {
  %sp = call i32 @llvm.read_register.i32(metadata !0)
  %r = and i32 %sp, 63
  ret i32 %r
}

; CHECK-LABEL: fifth:
; CHECK-NOT: push
; CHECK: ldr r0, [sp]
define i32 @fifth(i32, i32, i32, i32, i32) naked noinline nounwind "frame-pointer"="all" {
  call void asm sideeffect "ldr r0, [sp]\0Abx lr", "~{r4}"()
  unreachable
}

; CHECK-LABEL: main:
; CHECK: bfc sp, #0, #3
define i32 @main() nounwind "stackrealign" {
  %a = call i32 @broken_record()
  %b = call i32 @misalignment()
  %c = call i32 @fifth(i32 1, i32 2, i32 3, i32 4, i32 0)
  %ab = or i32 %a, %b
  %r = or i32 %ab, %c
  ret i32 %r
}

!0 = !{!"sp"}
