; test: compile --target arm --cpu cortex-a9 --prefix A9
; test: compile --target arm --cpu cortex-a15 --prefix A15
; EXIT: 15

; CHECK-LABEL: second:
; A9-CHECK-NEXT: vorr d0, d1, d1
; A15-CHECK-NEXT: vmov.f64 d0, d1
; A9-REMARK: done arm-execution-domain-fix: {{.*}}this move is a NEON `vorr`, which is faster on cortex-a9
define double @second(double %a, double %b) noinline #0 {
  ret double %b
}

; CHECK-LABEL: third:
; A9-CHECK-NEXT: vdup.32 d0, d1[0]
define float @third(float %a, float %b, float %c) noinline #0 {
  ret float %c
}

; CHECK-LABEL: bits:
; A9-CHECK-NEXT: vmov.32 r0, d0[1]
define i32 @bits(float %a, float %b) noinline #0 {
  %r = bitcast float %b to i32
  ret i32 %r
}

; CHECK-LABEL: of_bits:
; A9-CHECK-NEXT: vmov.32 d0[0], r0
define float @of_bits(i32 %x) noinline #0 {
  %r = bitcast i32 %x to float
  ret float %r
}

; CHECK-LABEL: converted:
; CHECK: vmov r0, s
; A9-REMARK: missed arm-execution-domain-fix: {{.*}}`vcvt` works on the value
define i32 @converted(double %x) noinline #0 {
  %r = fptosi double %x to i32
  ret i32 %r
}

; CHECK-LABEL: without_neon:
; CHECK-NEXT: vmov.f64 d0, d1
define double @without_neon(double %a, double %b) noinline {
  ret double %b
}

define i32 @main() {
  %a = call double @second(double 1.0, double 8.0)
  %b = call float @third(float 1.0, float 2.0, float 7.0)
  %raw = call i32 @bits(float 3.0, float %b)
  %again = call float @of_bits(i32 %raw)
  %wide = fpext float %again to double
  %sum = fadd double %a, %wide
  %r = call i32 @converted(double %sum)
  ret i32 %r
}

attributes #0 = { "target-features"="+neon" }
