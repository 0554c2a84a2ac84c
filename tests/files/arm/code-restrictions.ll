; test: compile
; EXIT: 70
target triple = "armv7a-unknown-linux-gnueabihf"

@packet = global [8 x i8] c"\00\05\00\00\00\07\00\00"

; Only some functions keep to the restrictions, so the build attributes promise none.
; CHECK: Tag_CPU_unaligned_access, 1
; CHECK-NOT: Tag_ABI_PCS_R9_use
; CHECK-LABEL: unaligned_word:
; CHECK-NOT: {{ldrh?\s}}
; CHECK: ldrb
; CHECK-NOT: {{ldrh?\s}}
; CHECK: bx lr
define i32 @unaligned_word(ptr %p) noinline "target-features"="+strict-align" {
  %word = load i32, ptr %p, align 1
  ret i32 %word
}

define i32 @take(ptr byval([6 x i8]) align 1 %bytes) noinline {
  %place = getelementptr i8, ptr %bytes, i32 4
  %byte = load i8, ptr %place
  %r = zext i8 %byte to i32
  ret i32 %r
}

; CHECK-LABEL: unaligned_argument:
; CHECK-NOT: {{ldrh?\s}}
; CHECK: bl take
define i32 @unaligned_argument(ptr %p) noinline "target-features"="+strict-align" {
  %r = call i32 @take(ptr byval([6 x i8]) align 1 %p)
  ret i32 %r
}

; With every other register taken, `r9` is neither allocated nor pushed as padding.
; CHECK-LABEL: without_r9:
; CHECK-NOT: r9
; CHECK: .fnend
define i32 @without_r9(i32 %x) noinline "target-features"="+reserve-r9" {
  call void asm sideeffect "", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r12}"()
  %r = call i32 @unaligned_word(ptr getelementptr (i8, ptr @packet, i32 1))
  %s = add i32 %r, %x
  ret i32 %s
}

; CHECK-LABEL: far_calls:
; CHECK: :lower16:without_r9
; CHECK: blx r
; CHECK: bx r
define i32 @far_calls(i32 %x) noinline "target-features"="+long-calls" {
  %a = call i32 @without_r9(i32 %x)
  %b = tail call i32 @without_r9(i32 %a)
  ret i32 %b
}

; CHECK: .section .text,"axy"
; CHECK-LABEL: no_pool:
; CHECK-NOT: .LCPI
; CHECK: .fnend
define i32 @no_pool(double %x, float %y) noinline minsize "target-features"="+execute-only" {
  %a = fmul double %x, 3.3
  %b = fmul float %y, 1000.0
  %c = fptosi double %a to i32
  %d = fptosi float %b to i32
  %r = add i32 %c, %d
  ret i32 %r
}

; CHECK-LABEL: main:
; CHECK-NOT: movt
; CHECK: .long packet+1
define i32 @main() "target-features"="+no-movt" {
  %a = call i32 @unaligned_argument(ptr getelementptr (i8, ptr @packet, i32 1))
  %b = call i32 @far_calls(i32 %a)
  %c = call i32 @no_pool(double 7.0, float 0x3FA0000000000000)
  %bc = add i32 %b, %c
  %r = add i32 %bc, -1
  ret i32 %r
}
