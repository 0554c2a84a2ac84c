; test: compile
target triple = "amdgcn-amd-amdhsa"

define void @replayable() "target-cpu"="gfx942" "target-features"="+xnack,-sramecc" {
  ret void
}
; CHECK: amdgcn-amd-amdhsa--gfx942:sramecc-:xnack+

define void @narrow() "target-features"="+wavefrontsize32" { ; error[unsupported]: waves of 32 lanes
  ret void
}

define void @split() "target-features"="+tgsplit" { ; error[unsupported]: `+tgsplit`
  ret void
}
