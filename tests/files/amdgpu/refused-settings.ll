; test: compile --target amdgpu
define void @no_doubles() "target-features"="-fp64" { ; error[unsupported]: `-fp64`
  ret void
}

define amdgpu_kernel void @shares() "amdgpu-gds-size"="16" { ; error[unsupported]: the global data share
  ret void
}

define amdgpu_kernel void @garbled() "amdgpu-num-vgpr"="many" { ; error[unsupported]: its value must be one number
  ret void
}

define amdgpu_kernel void @no_mode() "denormal-fp-math"="fast" { ; error[unsupported]: it names no denormal mode
  ret void
}

define amdgpu_kernel void @crowded() "amdgpu-waves-per-eu"="32" { ; warning[impossible-limit]: at most 16 waves
  ret void
}

define amdgpu_kernel void @lonely() "amdgpu-waves-per-eu"="1,1" { ; warning[impossible-limit]: alone puts 8 waves
  ret void
}

define amdgpu_kernel void @tight() "amdgpu-num-sgpr"="8" { ; warning[impossible-limit]: takes 18 SGPRs
  ret void
}
; CHECK: tight:
