; test: compile --target amdgpu
declare i32 @elsewhere(i32)

define i32 @external(i32 %x) {
  %y = call i32 @elsewhere(i32 %x) ; error[unsupported]: `elsewhere`, which has no body
  ret i32 %y
}

define void @sized_late(i32 %n) {
  %room = alloca i32, i32 %n, addrspace(5) ; error[unsupported]: a stack object of variable size
  store volatile i32 0, ptr addrspace(5) %room
  ret void
}

define float @descriptor_for_each_lane(<4 x i32> %buffer) {
  %x = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 0, i32 0, i32 0) ; error[unsupported]: may differ between lanes
  ret float %x
}

define double @needs_a_library(double %x) {
  %y = call double @llvm.sin.f64(double %x) ; error[unsupported]: the library function `sin`
  ret double %y
}

define amdgpu_ps void @shader() { ; error[unsupported]: the calling convention `amdgpu_ps`
  ret void
}

define i32 @only_on_cdna(i32 %x) {
  %y = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 322, i32 15, i32 15, i1 false) ; error[unsupported]: this form of the intrinsic
  ret i32 %y
}

define void @fine() {
  ret void
}
; CHECK: fine:
