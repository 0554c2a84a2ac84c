; title: Moves in the NEON domain
; look: On Cortex-A9 a lone move of a double is a NEON `vorr`. The move out of the VFP conversion in `whole` stays a VFP instruction.
; pass: arm-execution-domain-fix
; options: --cpu cortex-a9
target triple = "armv7a-unknown-linux-gnueabihf"

define double @second(double %a, double %b) #0 {
  ret double %b
}

define i32 @whole(double %x) #0 {
  %result = fptosi double %x to i32
  ret i32 %result
}

attributes #0 = { "target-features"="+neon" }
