; test: compile --target arm
; IMPROVES: peephole-opt words
; EXIT: 1

; CHECK-LABEL: plus:
; CHECK-NEXT: add r0, r0, #52
; CHECK-NEXT: add r0, r0, #1179648
define i32 @plus(i32 %x) noinline {
  %r = add i32 %x, 1179700 ; REMARK: done peephole-opt: {{.*}}the constant 0x120034 is folded in as two immediates: `add` of 0x34, then `add` of 0x120000
  ret i32 %r
}

; CHECK-LABEL: minus:
; CHECK-NEXT: sub
; CHECK-NEXT: sub
define i32 @minus(i32 %x) noinline {
  %r = add i32 %x, -1179700
  ret i32 %r
}

; CHECK-LABEL: cleared:
; CHECK-NEXT: bic
; CHECK-NEXT: bic
define i32 @cleared(i32 %x) noinline {
  %r = and i32 %x, -1179701
  ret i32 %r
}

; The carry of the low half is needed.
; CHECK-LABEL: wide:
; CHECK: movt
; CHECK: adds
define i64 @wide(i64 %x) noinline {
  %r = add i64 %x, 1179700 ; REMARK: missed peephole-opt: {{.*}}the instruction uses the flags
  ret i64 %r
}

define i32 @main() {
  %a = call i32 @plus(i32 0)
  %b = call i32 @cleared(i32 %a)
  %c = call i32 @minus(i32 %b)
  %low = zext i32 %c to i64
  %sum = call i64 @wide(i64 %low)
  %is = icmp eq i64 %sum, 4294967296
  %r = zext i1 %is to i32
  ret i32 %r
}
