; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; EXIT: 127
target triple = "hexagon-unknown-linux-musl"

; The arguments come in `r1`, `r3:2` and `r4`. The next pair skips `r5`, and all from there on are on the stack.
define i32 @sum(i32 %first, ...) noinline {
  %list = alloca [3 x ptr]
  %copy = alloca [3 x ptr]
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i64
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %c = va_arg ptr %copy, i32
  %d = va_arg ptr %copy, i64
  %e = va_arg ptr %copy, i32
  %again = va_arg ptr %list, i32
  %pairs = add i64 %b, %d
  %low = trunc i64 %pairs to i32
  %s1 = add i32 %first, %a
  %s2 = add i32 %s1, %low
  %s3 = add i32 %s2, %c
  %s4 = add i32 %s3, %e
  %scaled = mul i32 %again, 8
  %s5 = add i32 %s4, %scaled
  ret i32 %s5
}

; A thunk hands on the registers that it does not know of.
define i32 @thunk(i32 %first, ...) noinline {
  call void asm sideeffect "r1 = #0; r4 = #0", "~{r1},~{r4}"()
  %r = musttail call i32 (i32, ...) @sum(i32 %first, ...)
  ret i32 %r
}

; CHECK-LABEL: main:
; CHECK: r4 = #8
define i32 @main() {
  %r = call i32 (i32, ...) @thunk(i32 1, i32 2, i64 4, i32 8, i64 16, i32 32)
  ret i32 %r
}
