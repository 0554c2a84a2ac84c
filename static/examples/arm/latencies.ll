; title: Latencies of a core
; look: Both loads start before either result is used. The remarks name the waits that remain; choose another CPU and they change.
; pass: machine-scheduler
; options: --cpu cortex-a8
target triple = "armv7a-unknown-linux-gnueabihf"

define i32 @mix(ptr %left, ptr %right, i32 %key) {
  %a = load i32, ptr %left
  %first = mul i32 %a, %key
  %b = load i32, ptr %right
  %second = mul i32 %b, %key
  %result = xor i32 %first, %second
  ret i32 %result
}
