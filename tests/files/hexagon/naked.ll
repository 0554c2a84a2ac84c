; test: compile
; test: compile -O0

; CHECK-LABEL: entry_stub:
; CHECK-NEXT: r16 = r31
; CHECK-NEXT: call start
; CHECK-NEXT: .size entry_stub
define void @entry_stub() naked noinline nounwind "frame-pointer"="all" {
  call void asm sideeffect "r16 = r31\0Acall start", "~{r16},~{r31}"()
  unreachable
}

define void @with_variable() naked noinline nounwind { ; error[unsupported]: a `naked` function that needs a stack frame
  %variable = alloca i32
  store volatile i32 1, ptr %variable
  unreachable
}
