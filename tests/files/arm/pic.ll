; test: compile -O0
; test: compile
; EXIT: 57
target triple = "armv7a-unknown-linux-gnueabihf"

@exported = global [2 x i32] [i32 1, i32 20]
@local = internal global [2 x i32] [i32 2, i32 30]
@missing = extern_weak hidden global i32

; CHECK: Tag_ABI_PCS_GOT_use, 2
; CHECK-LABEL: through_the_got:
; CHECK: .LPC[[N:[0-9_]+]]:
; CHECK-NEXT: ldr r{{[0-9]+}}, [pc, r{{[0-9]+}}]
; CHECK: .long exported(GOT_PREL)-(.LPC[[N]]+8-.)
define i32 @through_the_got() noinline {
  %value = load i32, ptr getelementptr (i8, ptr @exported, i32 4)
  ret i32 %value
}

; CHECK-LABEL: by_distance:
; CHECK: add r{{[0-9]+}}, pc, r{{[0-9]+}}
; CHECK: .long local+4-(.LPC
define ptr @by_distance() noinline {
  ret ptr getelementptr (i8, ptr @local, i32 4)
}

; No distance leads to the address 0.
; CHECK-LABEL: undefined_weak:
; CHECK: missing(GOT_PREL)
define i32 @undefined_weak() noinline {
  %address = ptrtoint ptr @missing to i32
  ret i32 %address
}

; CHECK-LABEL: table_of_branches:
; CHECK: add pc, pc, r{{[0-9]+}}, lsl #2
; CHECK-NEXT: nop
; CHECK-NEXT: b .LBB
define i32 @table_of_branches(i32 %which, i32 %x) noinline {
  switch i32 %which, label %other [i32 0, label %add  i32 1, label %sub  i32 2, label %mul  i32 3, label %shl  i32 4, label %xor]
add:
  %a = add i32 %x, 4
  ret i32 %a
sub:
  %b = sub i32 9, %x
  ret i32 %b
mul:
  %c = mul i32 %x, %x
  ret i32 %c
shl:
  %d = shl i32 %x, 3
  ret i32 %d
xor:
  %e = xor i32 %x, 4
  ret i32 %e
other:
  ret i32 0
}

@__stack_chk_guard = global i32 77

define void @__stack_chk_fail() noreturn {
  call void @llvm.trap()
  unreachable
}

; CHECK-LABEL: main:
; CHECK: __stack_chk_guard(GOT_PREL)
define i32 @main() sspreq {
  %a = call i32 @through_the_got()
  %place = call ptr @by_distance()
  %b = load i32, ptr %place
  %c = call i32 @undefined_weak()
  %d = call i32 @table_of_branches(i32 4, i32 3)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %r = add i32 %ab, %cd
  ret i32 %r
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
