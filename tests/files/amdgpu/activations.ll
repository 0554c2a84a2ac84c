; test: compile --target amdgpu
declare float @__ocml_erf_f32(float)
declare float @__ocml_log1p_f32(float)
declare float @__ocml_expm1_f32(float)

define float @error(float %x) {
  %y = call float @__ocml_erf_f32(float %x)
  ret float %y
}
; CHECK-LABEL: error:
; CHECK: v_exp_f32

define float @logarithm(float %x) {
  %y = call float @__ocml_log1p_f32(float %x)
  ret float %y
}
; CHECK-LABEL: logarithm:
; CHECK-DAG: v_log_f32
; CHECK-DAG: v_rcp_f32

define float @exponential(float %x) {
  %y = call float @__ocml_expm1_f32(float %x)
  ret float %y
}
; CHECK-LABEL: exponential:
; CHECK: v_exp_f32
