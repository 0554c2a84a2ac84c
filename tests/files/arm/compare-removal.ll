; test: compile --target arm
; IMPROVES: peephole-opt instructions
; EXIT: 127

; CHECK-LABEL: same_order:
; CHECK: subs
; CHECK-NOT: cmp
; CHECK: movlt
define i32 @same_order(i32 %a, i32 %b, ptr %out) noinline {
  %d = sub i32 %a, %b
  store i32 %d, ptr %out
  %less = icmp slt i32 %a, %b
  %r = select i1 %less, i32 1, i32 %a
  ret i32 %r
}
; REMARK: done peephole-opt: {{.*}}the compare is removed: `sub` sets the flags

; CHECK-LABEL: swapped:
; CHECK: subs {{r[0-9]+}}, r1, r0
; CHECK-NOT: cmp
; CHECK: movhi
define i32 @swapped(i32 %a, i32 %b, ptr %out) noinline {
  %d = sub i32 %b, %a
  store i32 %d, ptr %out
  %below = icmp ult i32 %a, %b
  %r = select i1 %below, i32 2, i32 %a
  ret i32 %r
}
; REMARK: and `lo` becomes `hi`

; The sum overflows, so only N says that it is negative.
; CHECK-LABEL: negative:
; CHECK: adds
; CHECK-NOT: cmp
; CHECK: movmi
define i32 @negative(i32 %a, i32 %b) noinline {
  %s = add i32 %a, %b
  %minus = icmp slt i32 %s, 0
  %r = select i1 %minus, i32 4, i32 %s
  ret i32 %r
}

; CHECK-LABEL: not_positive:
; CHECK: cmp
define i32 @not_positive(i32 %a, i32 %b) noinline {
  %s = add i32 %a, %b
  %minus = icmp sle i32 %s, 0
  %r = select i1 %minus, i32 8, i32 %s
  ret i32 %r
}
; REMARK: missed peephole-opt: {{.*}}the compare stays: `le` reads V, which `add` would set differently

; CHECK-LABEL: carries:
; CHECK: adds
; CHECK-NOT: cmp
; CHECK: movhs
define i32 @carries(i32 %a, i32 %b) noinline {
  %s = add i32 %a, %b
  %wrapped = icmp ult i32 %s, %a
  %r = select i1 %wrapped, i32 112, i32 %s
  ret i32 %r
}

; CHECK-LABEL: main:
define i32 @main() {
  %out = alloca i32
  %a = call i32 @same_order(i32 -2147483648, i32 1, ptr %out)
  %b = call i32 @swapped(i32 5, i32 -1, ptr %out)
  %c = call i32 @negative(i32 2147483647, i32 9)
  %d = call i32 @not_positive(i32 2147483647, i32 9)
  %e = call i32 @carries(i32 -3, i32 7)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %all = add i32 %abcd, %e
  ret i32 %all
}
