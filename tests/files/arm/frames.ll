; test: compile --target arm
; test: compile --target arm -O0
; EXIT: 29

define i32 @low_bits(ptr %p, i32 %a, i32 %b, i32 %c, i32 %mask) noinline {
  store i32 %a, ptr %p
  %address = ptrtoint ptr %p to i32
  %r = and i32 %address, %mask
  ret i32 %r
}

; Aligned, of variable size, and with arguments on the stack: three registers point into the frame.
; CHECK-LABEL: everything:
; CHECK: bfc sp, #0, #6
; CHECK-NEXT: mov r6, sp
define i32 @everything(i32 %bytes, i32 %b, i32 %c, i32 %d, i32 %e) noinline {
  %fixed = alloca i32, align 64
  %grown = alloca i8, i32 %bytes, align 32
  %first = call i32 @low_bits(ptr %fixed, i32 %e, i32 0, i32 0, i32 63)
  %second = call i32 @low_bits(ptr %grown, i32 %d, i32 0, i32 0, i32 31)
  %x = load i32, ptr %fixed
  %y = load i32, ptr %grown
  %misaligned = or i32 %first, %second
  %sum = add i32 %x, %y
  %r = add i32 %sum, %misaligned
  ret i32 %r
}

; No offset reaches the far end, so the address is computed in a free register.
define i32 @far(double %x) noinline {
  %big = alloca [10000 x double]
  %end = getelementptr double, ptr %big, i32 9999
  store volatile double %x, ptr %end
  %again = load volatile double, ptr %end
  %r = fptosi double %again to i32
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @everything(i32 20, i32 0, i32 0, i32 7, i32 9)
  %b = call i32 @far(double 13.0)
  %r = add i32 %a, %b
  ret i32 %r
}
