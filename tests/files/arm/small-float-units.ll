; test: compile
; EXIT: 9
target triple = "armv7r-none-eabihf"

; With single precision only, a `double` still travels in `d` registers, but routines compute with it.
; CHECK-LABEL: single_only:
; CHECK-NOT: .f64
; CHECK: vmul.f32
; CHECK: __aeabi_f2d
; CHECK-NOT: .f64
; CHECK: __aeabi_dadd
; CHECK-NOT: .f64
; CHECK-LABEL: copy:
; CHECK: vmov.f32 s0, s2
; CHECK: vmov.f32 s1, s3
define double @single_only(float %x) noinline "target-features"="+vfp3d16sp" {
  %square = fmul float %x, %x
  %wide = fpext float %square to double
  %sum = fadd double %wide, 5.0
  %negated = fneg double %sum
  ret double %negated
}

define double @copy(double %a, double %b) noinline "target-features"="+vfp3d16sp" {
  ret double %b
}

; VFPv2 has no immediates, and sixteen registers.
; CHECK-LABEL: old_unit:
; CHECK: vldr d{{[0-9]}}, .LCPI
define double @old_unit(double %x) noinline "target-features"="+vfp2" {
  %r = fmul double %x, -1.0
  %s = fadd double %r, 0.5
  ret double %s
}

define i32 @main() "target-features"="+vfp3d16" {
  %a = call double @single_only(float 2.0)
  %b = call double @copy(double 0.0, double %a)
  %c = call double @old_unit(double %b)
  %r = fptosi double %c to i32
  ret i32 %r
}
