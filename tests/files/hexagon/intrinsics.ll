; test: compile
declare i32 @llvm.hexagon.A2.addsat(i32, i32)
declare i32 @llvm.hexagon.C2.cmpgt(i32, i32)
declare i32 @llvm.hexagon.S2.asl.i.r.sat(i32, i32)

; CHECK-LABEL: saturating:
; CHECK: r0 = add(r0,r1):sat
define i32 @saturating(i32 %a, i32 %b) {
  %r = call i32 @llvm.hexagon.A2.addsat(i32 %a, i32 %b)
  ret i32 %r
}

; CHECK-LABEL: predicate:
; CHECK: p0 = cmp.gt(r0,r1)
; CHECK: r0 = p0
define i32 @predicate(i32 %a, i32 %b) {
  %r = call i32 @llvm.hexagon.C2.cmpgt(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @out_of_range(i32 %a) {
  %r = call i32 @llvm.hexagon.S2.asl.i.r.sat(i32 %a, i32 40) ; error[unsupported]: argument 2 must be a constant in range
  ret i32 %r
}

define ptr @step_out_of_range(ptr %p, i32 %m) {
  %r = call ptr @llvm.hexagon.S2.storeri.pci(ptr %p, i32 6, i32 %m, i32 0, ptr %p) ; error[unsupported]: a multiple of 4 from -32 to 28
  ret ptr %r
}

; CHECK-LABEL: at_least_the_least:
; CHECK: cmp.gt(r0,#-129)
define i32 @at_least_the_least(i32 %x) {
  %r = call i32 @llvm.hexagon.C2.cmpgei(i32 %x, i32 -128)
  ret i32 %r
}
