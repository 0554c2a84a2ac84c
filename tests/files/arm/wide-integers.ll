; Integers of several registers. tests/programs/wide_integers.c checks their results.
; test: compile --target arm --cpu cortex-a15

; CHECK-LABEL: shift:
; CHECK-NOT: cmp
; CHECK-NOT: and
; CHECK: bx lr
define i64 @shift(i64 %x, i64 %count) {
  %shifted = shl i64 %x, %count
  ret i64 %shifted
}

; CHECK-LABEL: sum:
; CHECK: adds
; CHECK: adcs
; CHECK: adcs
; CHECK: adc r
define i128 @sum(i128 %x, i128 %y) {
  %sum = add i128 %x, %y
  ret i128 %sum
}

; Each of the four products of words is made once.
; CHECK-LABEL: product:
; CHECK-COUNT-4: {{um[a-z]+l}}
; CHECK-NOT: mla r
define i128 @product(i64 %x, i64 %y) {
  %wide.x = zext i64 %x to i128
  %wide.y = zext i64 %y to i128
  %product = mul i128 %wide.x, %wide.y
  ret i128 %product
}
