; title: A constant island
; look: `vldr` reaches 1020 bytes. The function is longer, so the constant lies in the middle of the code, with a jump over it.
; pass: arm-cp-islands
target triple = "armv7a-unknown-linux-gnueabihf"

define void @long(float %x, ptr %out) {
  %scaled = fmul float %x, 1.000000e+02
  store volatile float %scaled, ptr %out
  call void asm sideeffect "b 1f; .space 1100; 1:", ""()
  ret void
}
