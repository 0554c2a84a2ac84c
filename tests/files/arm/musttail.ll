; test: compile -O0
; test: compile
; EXIT: 77
target triple = "armv7a-unknown-linux-gnueabihf"

; A million frames would not fit the stack. The arguments on the stack change places in each step.
; CHECK-LABEL: rotate:
; CHECK-NOT: bl
; CHECK: .fnend
define i32 @rotate(i32 %n, ptr %next, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
end:
  ret i32 %a
more:
  %left = sub i32 %n, 1
  %r = musttail call i32 %next(i32 %left, ptr %next, i32 %b, i32 %c, i32 %d, i32 %e, i32 %a)
  ret i32 %r
}

%row = type [40 x i32]

define i32 @difference(ptr byval(%row) %a, ptr byval(%row) %b) noinline {
  %a_end = getelementptr i32, ptr %a, i32 39
  %b_start = load i32, ptr %b
  %a_last = load i32, ptr %a_end
  %r = sub i32 %a_last, %b_start
  ret i32 %r
}

define i32 @swapped(ptr byval(%row) %a, ptr byval(%row) %b) noinline {
  %r = musttail call i32 @difference(ptr byval(%row) %b, ptr byval(%row) %a)
  ret i32 %r
}

define i32 @second_variadic(i32 %first, ...) noinline {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %x = va_arg ptr %list, i32
  %y = va_arg ptr %list, i32
  %r = add i32 %first, %y
  ret i32 %r
}

; A thunk passes on the variadic arguments that it never looks at.
define i32 @thunk(i32 %first, ...) noinline {
  call void asm sideeffect "mov r2, #0", "~{r2}"()
  %adjusted = add i32 %first, 1
  %r = musttail call i32 (i32, ...) @second_variadic(i32 %adjusted, ...)
  ret i32 %r
}

define [6 x i32] @large(i32 %x) noinline {
  %r = insertvalue [6 x i32] zeroinitializer, i32 %x, 5
  ret [6 x i32] %r
}

define [6 x i32] @forwards_large(i32 %x) noinline {
  %r = musttail call [6 x i32] @large(i32 %x)
  ret [6 x i32] %r
}

define i32 @main() {
  %a = call i32 @rotate(i32 1000003, ptr @rotate, i32 10, i32 20, i32 30, i32 40, i32 50)
  %low = alloca %row
  %high = alloca %row
  %high_end = getelementptr i32, ptr %high, i32 39
  store i32 2, ptr %low
  store i32 22, ptr %high_end
  %b = call i32 @swapped(ptr byval(%row) %low, ptr byval(%row) %high)
  %c = call i32 (i32, ...) @thunk(i32 3, i32 100, i32 6)
  %all = call [6 x i32] @forwards_large(i32 7)
  %d = extractvalue [6 x i32] %all, 5
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %r = add i32 %ab, %cd
  ret i32 %r
}
