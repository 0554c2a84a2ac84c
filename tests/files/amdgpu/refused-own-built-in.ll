; test: compile --target amdgpu

; It has the name of a built-in function, but another meaning.
define float @_Z4signf(float %x) {
  %half = fmul float %x, 0.5
  %again = call float @_Z4signf(float %half) ; error[unsupported]: `_Z4signf`
  ret float %again
}
