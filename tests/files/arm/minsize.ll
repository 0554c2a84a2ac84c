; test: compile --target arm
; EXIT: 42

define void @put(ptr %p, i32 %x) noinline {
  store i32 %x, ptr %p
  ret void
}

; CHECK-LABEL: small:
; CHECK-NEXT: push {r{{[0-9]+}}, {{.*}}lr}
; CHECK-NOT: sub sp
; CHECK: pop {{.*}}pc}
; REMARK: done prologepilog: {{.*}}the update of `sp` is folded into `push`
define i32 @small(i32 %x) minsize noinline {
  %slot = alloca i32
  call void @put(ptr %slot, i32 %x)
  %stored = load i32, ptr %slot
  %r = add i32 %stored, %x
  ret i32 %r
}

; CHECK-LABEL: large:
; CHECK: sub sp
; CHECK: ldr {{r[0-9]+}}, .LCPI
; REMARK: missed prologepilog: {{.*}}there are too few registers
define i32 @large() minsize noinline {
  %slots = alloca [32 x i32]
  call void @put(ptr %slots, i32 305419896)
  %r = load i32, ptr %slots
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @small(i32 17)
  %b = call i32 @large()
  %low = and i32 %b, 15
  %r = add i32 %a, %low
  ret i32 %r
}
