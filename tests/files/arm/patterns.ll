; test: compile --target arm
; IMPROVES: shifted-operands instructions
; IMPROVES: multiply-accumulate instructions
; IMPROVES: bit-fields instructions
; IMPROVES: conditional-compares instructions
; EXIT: 0

@table = global [4 x i32] [i32 10, i32 20, i32 30, i32 40]

; CHECK-LABEL: shifted:
; CHECK: ldr r0, [r0, r1, lsl #2]
; CHECK: rsb r0, r0, r1, lsl #5
define i32 @shifted(ptr %p, i32 %i) noinline {
  %at = getelementptr i32, ptr %p, i32 %i
  %x = load i32, ptr %at ; REMARK: done shifted-operands: {{.*}}`ldr` shifts its operand itself
  %scaled = shl i32 %i, 5
  %r = sub i32 %scaled, %x
  ret i32 %r
}

; CHECK-LABEL: accumulate:
; CHECK: smlal
define i64 @accumulate(i64 %sum, i32 %a, i32 %b) noinline {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %r = add i64 %sum, %product ; REMARK: done multiply-accumulate: {{.*}}`smlal` multiplies and adds at once
  ret i64 %r
}

; CHECK-LABEL: remainder:
; CHECK: mls
define i32 @remainder(i32 %a, i32 %b) noinline {
  %r = srem i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: move_field:
; CHECK: sbfx {{r[0-9]+}}, r1, #3, #9
define i32 @move_field(i32 %unused, i32 %x) noinline {
  %raised = shl i32 %x, 20
  %r = ashr i32 %raised, 23 ; REMARK: done bit-fields: {{.*}}`sbfx` extracts the field
  ret i32 %r
}

; CHECK-LABEL: set_field:
; CHECK: bfi r0, r1, #7, #11
define i32 @set_field(i32 %word, i32 %x) noinline {
  %kept = and i32 %word, -262017
  %raised = shl i32 %x, 7
  %field = and i32 %raised, 262016
  %r = or i32 %kept, %field
  ret i32 %r
}

; CHECK-LABEL: both:
; CHECK: cmpeq
define i32 @both(i32 %a, i32 %b) noinline {
  %first = icmp eq i32 %a, 3
  %second = icmp eq i32 %b, 4
  %all = and i1 %first, %second
  %r = zext i1 %all to i32
  ret i32 %r
}
; REMARK: done conditional-compares: {{.*}}`cmp` runs only if

; Zero if every result is the right one.
define i32 @main() {
  %a = call i32 @shifted(ptr @table, i32 2)
  %wide = call i64 @accumulate(i64 4294967296, i32 -65536, i32 65535)
  %b = trunc i64 %wide to i32
  %c = call i32 @remainder(i32 -17, i32 5)
  %d = call i32 @move_field(i32 0, i32 4088)
  %e = call i32 @set_field(i32 -1, i32 2048)
  %f = call i32 @both(i32 3, i32 4)
  %g = call i32 @both(i32 2, i32 4)
  %a0 = xor i32 %a, 34
  %b0 = xor i32 %b, 65536
  %c0 = xor i32 %c, -2
  %d0 = xor i32 %d, -1
  %e0 = xor i32 %e, -262017
  %f0 = xor i32 %f, 1
  %ab = or i32 %a0, %b0
  %cd = or i32 %c0, %d0
  %ef = or i32 %e0, %f0
  %abcd = or i32 %ab, %cd
  %efg = or i32 %ef, %g
  %any = or i32 %abcd, %efg
  %wrong = icmp ne i32 %any, 0
  %r = zext i1 %wrong to i32
  ret i32 %r
}
