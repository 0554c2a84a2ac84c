; test: compile --target arm --cpu cortex-a15

; Only the path that loads the value stores it.
; CHECK-LABEL: undefined:
; CHECK-COUNT-1: {{str[a-z]*}} r0, [sp]
; REMARK: done stack-slot-coloring: removed 1 spill of undefined values
define i32 @undefined(i1 %loads, ptr %p) {
entry:
  br i1 %loads, label %loading, label %end
loading:
  %loaded = load volatile i32, ptr %p
  br label %end
end:
  %value = phi i32 [ %loaded, %loading ], [ undef, %entry ]
  call void asm sideeffect "", "~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{lr}"()
  ret i32 %value
}
