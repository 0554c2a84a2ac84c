; test: compile --target arm
; EXIT: 64

; CHECK-LABEL: short:
; CHECK: vldr d{{[0-9]+}}, [[AFTER:\.LCPI[0-9_]+]]
; CHECK: bx lr
; CHECK-NEXT: [[AFTER]]:
define double @short(double %x) noinline {
  %r = fmul double %x, 1.000000e+02 ; REMARK: done arm-cp-islands: {{.*}}an island of 1 constant is placed at byte 12, where no code
  ret double %r
}

; The end is out of reach of the first load, and the first copy out of reach of the second load.
; CHECK-LABEL: long:
; CHECK: vldr s{{[0-9]+}}, [[FIRST:\.LCPI[0-9_]+]]
; CHECK: b [[OVER:\.LBB[0-9_]+]]
; CHECK-NEXT: [[FIRST]]:
; CHECK-NEXT: .long 0x42c80000
; CHECK-NEXT: [[OVER]]:
; CHECK: .space 1100
; CHECK: .long 0x42c80000
define float @long(float %x, ptr %p) noinline {
  %y = fadd float %x, 1.000000e+02 ; REMARK: done arm-cp-islands: {{.*}}with a jump over it
  store volatile float %y, ptr %p
  call void asm sideeffect "b 1f; .space 1100; 1:", "~{q1},~{q2},~{q3},~{q4},~{q5},~{q6},~{q7},~{s1},~{s2},~{s3}"()
  call void asm sideeffect "", "~{s0}"()
  %z = load volatile float, ptr %p
  %r = fadd float %z, 1.000000e+02
  ret float %r
}

; The load is at byte 0, and its constant at byte 1028: exactly as far as it reaches.
; CHECK-LABEL: just_fits:
; CHECK: .space 1012
; CHECK-NOT: b .LBB
; CHECK: bx lr
define void @just_fits() noinline {
  call void asm sideeffect "b 1f; .space 1012; 1:", "t"(float 1.000000e+02)
  ret void
}

define i32 @main() {
  %p = alloca float
  call void @just_fits()
  %a = call double @short(double 0.5)
  %narrow = fptrunc double %a to float
  %b = call float @long(float %narrow, ptr %p)
  %whole = fptosi float %b to i32
  %r = sub i32 314, %whole
  ret i32 %r
}
