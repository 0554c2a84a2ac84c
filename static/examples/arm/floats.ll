; title: Floats on a Cortex-A9
; look: The move between `d` registers uses NEON, which is quicker there, and the constant is loaded from a pool.
; pass: arm-execution-domain-fix, arm-cp-islands
; options: --cpu cortex-a9
target triple = "armv7a-linux-gnueabihf"

define double @swap_in(double %unused, double %x) "target-features"="+neon" {
  %y = call double @combine(double %x, double 3.141592653589793)
  ret double %y
}

declare double @combine(double, double)
