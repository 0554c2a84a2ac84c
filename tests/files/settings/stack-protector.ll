; The guard is checked on Hexagon as on ARM, and lies above the buffer.
; test: compile --target hexagon --cpu hexagonv67
; test: compile --target hexagon --cpu hexagonv67 -O0
; EXIT: 77
@__stack_chk_guard = global i32 -559038737

define void @__stack_chk_fail() noreturn {
  call void asm sideeffect "{ r0 = #77; r6 = #93 }\0Atrap0(#1)", "~{r0},~{r6}"()
  unreachable
}

define i32 @fill(i32 %index) sspstrong noinline {
  %buffer = alloca [16 x i8], align 4
  %at = getelementptr i8, ptr %buffer, i32 %index
  store volatile i8 1, ptr %at
  ret i32 %index
}

define i32 @main() {
  %last = call i32 @fill(i32 15)
  %beyond = add i32 %last, 1
  call i32 @fill(i32 %beyond)
  ret i32 0
}
