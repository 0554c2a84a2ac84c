; test: compile --target arm
; test: compile --target arm -O0
; EXIT: 77

@__stack_chk_guard = global i32 -559038737

; Leaves with a status that only a broken guard gives.
define void @__stack_chk_fail() noreturn {
  call void asm sideeffect "mov r0, #77; mov r7, #1; svc #0", "~{r0},~{r7}"()
  unreachable
}

; CHECK-LABEL: fill:
; CHECK: :lower16:__stack_chk_guard
; CHECK: :lower16:__stack_chk_guard
; CHECK: cmp
; CHECK: __stack_chk_fail
; REMARK: done stack-protector: {{.*}}a stack guard is stored on entry and checked before 1 return
define i32 @fill(i32 %index) ssp noinline {
  %buffer = alloca [16 x i8], align 4
  %at = getelementptr i8, ptr %buffer, i32 %index
  store volatile i8 1, ptr %at
  ret i32 %index
}

; REMARK: missed stack-protector: {{.*}}its frame holds nothing that could overflow
define i32 @plain(i32 %x) ssp noinline {
  ret i32 %x
}

define i32 @main() {
entry:
  %last = call i32 @fill(i32 15)
  %is_right = icmp eq i32 %last, 15
  br i1 %is_right, label %overflow, label %done
overflow:
  call i32 @fill(i32 16)
  br label %done
done:
  ret i32 0
}
