; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; EXIT: 58
%small = type { i32, i32, i32 }
%large = type { [40 x i32] }

; A million frames do not fit in the stack. Each call swaps its two arguments on the stack.
; CHECK-LABEL: swap:
; CHECK-NOT: call
; CHECK: jumpr r28
define i32 @swap(ptr %self, i32 %n, i64 %a, i64 %b, i32 %x, i32 %y) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %left = sub i32 %n, 1
  %r = musttail call i32 %self(ptr %self, i32 %left, i64 %a, i64 %b, i32 %y, i32 %x)
  ret i32 %r
end:
  %difference = sub i32 %x, %y
  ret i32 %difference
}

define i32 @swap_copies(i32 %n, ptr byval(%small) align 4 %a, ptr byval(%small) align 4 %b,
                        ptr byval(%large) align 4 %c, ptr byval(%large) align 4 %d) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %left = sub i32 %n, 1
  %r = musttail call i32 @swap_copies(i32 %left, ptr byval(%small) align 4 %b, ptr byval(%small) align 4 %a,
                                      ptr byval(%large) align 4 %d, ptr byval(%large) align 4 %c)
  ret i32 %r
end:
  %from_a = load i32, ptr %a
  %from_b = load i32, ptr %b
  %from_c = load i32, ptr %c
  %from_d = load i32, ptr %d
  %small = sub i32 %from_a, %from_b
  %large = sub i32 %from_c, %from_d
  %sum = add i32 %small, %large
  ret i32 %sum
}

; The result is too large for registers, and goes straight to the caller's memory.
define { i64, i64 } @pass_on(i32 %x) noinline {
  %r = musttail call { i64, i64 } @make(i32 %x)
  ret { i64, i64 } %r
}

define { i64, i64 } @make(i32 %x) noinline {
  %wide = zext i32 %x to i64
  %r = insertvalue { i64, i64 } zeroinitializer, i64 %wide, 1
  ret { i64, i64 } %r
}

@one = global { i32, [39 x i32] } { i32 1, [39 x i32] zeroinitializer }
@nine = global { i32, [39 x i32] } { i32 9, [39 x i32] zeroinitializer }

define i32 @main() {
  %swapped = call i32 @swap(ptr @swap, i32 2000001, i64 0, i64 0, i32 8, i32 50)
  %copied = call i32 @swap_copies(i32 3, ptr byval(%small) align 4 @one, ptr byval(%small) align 4 @nine,
                                  ptr byval(%large) align 4 @one, ptr byval(%large) align 4 @nine)
  %sum = add i32 %swapped, %copied
  %both = call { i64, i64 } @pass_on(i32 %sum)
  %wide = extractvalue { i64, i64 } %both, 1
  %r = trunc i64 %wide to i32
  ret i32 %r
}
