; title: Spilled, or rematerialized
; look: The inline assembly clobbers every register. The integer and the double go to the stack, while the address is rematerialized.
; pass: regalloc
target triple = "armv7a-unknown-linux-gnueabihf"

@device = global i32 0

define double @survive(i32 %count, double %level) {
  store volatile i32 %count, ptr @device
  call void asm sideeffect "bl borrow_all", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{lr},~{q0},~{q1},~{q2},~{q3},~{q4},~{q5},~{q6},~{q7}"()
  store volatile i32 %count, ptr @device
  ret double %level
}
