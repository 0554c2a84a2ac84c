; test: compile --target arm --cpu cortex-a8 --prefix A8
; test: compile --target arm --cpu cortex-a9 --prefix A9
; EXIT: 49

@cells = global [2 x i32] [i32 6, i32 7]

define i32 @waits(i32 %a, i32 %b) noinline {
  %product = mul i32 %a, %b
  %r = xor i32 %product, %a
  ; ^ A8-REMARK: arm-latencies: {{.*}}the latency from `mul` is 5 on cortex-a8
  ; ^ A9-REMARK: arm-latencies: {{.*}}the latency from `mul` is 4 on cortex-a9
  ret i32 %r
}

; The second load starts while the first is under way.
; REMARK: done machine-scheduler: {{.*}}reordered
; CHECK-LABEL: overlapped:
; CHECK-NEXT: ldr
; CHECK-NEXT: ldr
define i32 @overlapped(ptr %p, ptr %q) noinline {
  %a = load i32, ptr %p
  %first = xor i32 %a, 5
  %b = load i32, ptr %q
  %second = xor i32 %b, 5
  %r = add i32 %first, %second
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @waits(i32 6, i32 7)
  %b = call i32 @overlapped(ptr @cells, ptr getelementptr (i32, ptr @cells, i32 1))
  %r = add i32 %a, %b
  ret i32 %r
}
