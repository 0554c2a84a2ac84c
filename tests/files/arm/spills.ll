; test: compile --target arm
; EXIT: 51

@word = global i32 9

; CHECK-LABEL: core:
; CHECK: str r0, [sp
; CHECK: ldr r0, [sp
define i32 @core(i32 %x) noinline {
  call void asm sideeffect "mov r0, #0", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{lr}"()
  ret i32 %x
}
; REMARK: missed regalloc: {{.*}}on the stack: the

; CHECK-LABEL: floats:
; CHECK-DAG: vstr s0, [sp
; CHECK-DAG: vstr d1, [sp
; CHECK: vldr
define double @floats(float %x, double %y) noinline "target-features"="-d32" {
  call void asm sideeffect "vmov.f64 d0, #1.0; vmov.f64 d1, #1.0", "~{q0},~{q1},~{q2},~{q3},~{q4},~{q5},~{q6},~{q7}"()
  %wide = fpext float %x to double
  %r = fadd double %wide, %y
  ret double %r
}

; CHECK-LABEL: pair:
; CHECK: strd
; CHECK: ldrd
define i32 @pair() noinline {
  %both = call i64 asm sideeffect "mov ${0:Q}, #5; mov ${0:R}, #6", "=r"()
  call void asm sideeffect "mov r0, #0; mov r1, #0", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{lr}"()
  %r = call i32 asm sideeffect "mul $0, ${1:Q}, ${1:R}", "=r,r"(i64 %both)
  ret i32 %r
}

; An address and a constant are made again, and need no slot.
; CHECK-LABEL: made_again:
; CHECK: :lower16:word
; CHECK-NOT: [sp
; CHECK: :lower16:word
; CHECK-NOT: [sp
; CHECK: main:
define void @made_again() noinline {
  store volatile i32 305419896, ptr @word
  call void asm sideeffect "mov r0, #0; mov r1, #0", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{lr}"()
  store volatile i32 305419896, ptr @word
  ret void
}
; REMARK: done regalloc: rematerialized

define i32 @main() {
  %a = call i32 @core(i32 9)
  %real = call double @floats(float 1.5, double 2.5)
  %b = fptosi double %real to i32
  %c = call i32 @pair()
  call void @made_again()
  %stored = load i32, ptr @word
  %d = and i32 %stored, 15
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %all = add i32 %ab, %cd
  ret i32 %all
}
