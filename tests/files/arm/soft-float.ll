; test: compile -O0
; test: compile
; EXIT: 38
target triple = "armv7a-none-eabi"

; CHECK: .fpu softvfp
; CHECK-NOT: Tag_ABI_VFP_args
; CHECK-NOT: {{\sv[a-z]+[.\s]}}
; CHECK: __aeabi_dmul
; CHECK-NOT: {{\sv[a-z]+[.\s]}}

@samples = global [3 x float] [float 1.5, float -4.0, float 2.5]

; Floats in phis, selects, comparisons and memory: the sum of twice each magnitude, and the greatest.
define { double, float } @summarize(ptr %p, i32 %n, double %scale) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi double [0.0, %entry], [%more, %loop]
  %top = phi float [-1.0e3, %entry], [%higher, %loop]
  %place = getelementptr float, ptr %p, i32 %i
  %x = load float, ptr %place
  %wins = fcmp ugt float %x, %top
  %higher = select i1 %wins, float %x, float %top
  %size = call float @llvm.fabs.f32(float %x)
  %wide = fpext float %size to double
  %scaled = fmul double %wide, %scale
  %more = fadd double %sum, %scaled
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  %first = insertvalue { double, float } poison, double %more, 0
  %both = insertvalue { double, float } %first, float %higher, 1
  ret { double, float } %both
}

define float @power(float %x, i32 %n) noinline #0 {
  %r = call float @llvm.powi.f32.i32(float %x, i32 %n)
  ret float %r
}

define i32 @main() #0 {
  %both = call { double, float } @summarize(ptr @samples, i32 3, double 2.0)
  %sum = extractvalue { double, float } %both, 0
  %top = extractvalue { double, float } %both, 1
  %cube = call float @power(float %top, i32 3)
  %cell = alloca float
  store float 6.5, ptr %cell
  %old = atomicrmw fadd ptr %cell, float %cube seq_cst
  %total = load float, ptr %cell
  %a = fptosi double %sum to i32
  %b = fptoui float %total to i32
  %r = add i32 %a, %b
  ret i32 %r
}

attributes #0 = { nounwind "use-soft-float"="true" }
