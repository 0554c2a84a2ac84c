; test: compile --cpu cortex-m4
target triple = "thumbv7em-none-eabihf"
declare void @use(ptr, ptr)

; A Thumb load reaches only 255 bytes below the frame pointer, so `r6` points at the bottom of the fixed part.
; CHECK-LABEL: far:
; CHECK: mov r6, sp
; CHECK: str {{r\d+}}, [r6]
define void @far(i32 %n) nounwind {
  %array = alloca [4000 x i8]
  %small = alloca i32
  %variable = alloca i8, i32 %n
  store volatile i32 %n, ptr %small
  call void @use(ptr %array, ptr %variable)
  ret void
}

; CHECK-LABEL: near:
; CHECK-NOT: mov r6, sp
; CHECK: str {{r\d+}}, [r7, #-
define void @near(i32 %n) nounwind {
  %small = alloca i32
  %variable = alloca i8, i32 %n
  store volatile i32 %n, ptr %small
  call void @use(ptr %small, ptr %variable)
  ret void
}

; CHECK-LABEL: with_assembly:
; CHECK-NOT: mov r6, sp
define void @with_assembly(i32 %n) nounwind {
  %array = alloca [4000 x i8]
  %variable = alloca i8, i32 %n
  call void asm sideeffect "movs r6, #0", "~{r6},~{cc}"()
  call void @use(ptr %array, ptr %variable)
  ret void
}
