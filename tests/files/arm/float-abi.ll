; test: compile
; EXIT: 21
target triple = "armv7a-unknown-linux-gnueabi"

; CHECK-NOT: Tag_ABI_VFP_args

; The triple asks for core registers, though the unit does the arithmetic.
; CHECK-LABEL: doubled:
; CHECK: vmov d{{[0-9]+}}, r2, r3
; CHECK: vadd.f64
; CHECK: vmov r0, r1, d
define double @doubled(i32 %unused, double %x) noinline {
  %r = fadd double %x, %x
  ret double %r
}

; A float that is only passed on never enters the unit.
; CHECK-LABEL: second:
; CHECK-NOT: vmov
; CHECK: mov r0, r1
define float @second(float %a, float %b) noinline {
  ret float %b
}

; CHECK-LABEL: by_convention:
; CHECK: vadd.f32 s0, s0, s1
define arm_aapcs_vfpcc float @by_convention(float %a, float %b) noinline {
  %r = fadd float %a, %b
  ret float %r
}

; Three doubles do not fit the four core registers, so they are returned in memory.
; CHECK-LABEL: triple:
; CHECK: [r0, #16]
define [3 x double] @triple(double %x) noinline {
  %r = insertvalue [3 x double] [double 1.0, double 2.0, double poison], double %x, 2
  ret [3 x double] %r
}

define i32 @main() {
  %a = call float @second(float 1.0, float 4.0)
  %b = call arm_aapcs_vfpcc float @by_convention(float %a, float 6.5)
  %wide = fpext float %b to double
  %all = call [3 x double] @triple(double %wide)
  %last = extractvalue [3 x double] %all, 2
  %c = call double @doubled(i32 0, double %last)
  %r = fptosi double %c to i32
  ret i32 %r
}
