; A refused setting costs its own function, and no other.
; test: compile --target hexagon
; test: compile --target arm

; CHECK-NOT: {{^[a-z]+:}}
define void @traced() "patchable-function-entry"="2" { ; error[unsupported]: `"patchable-function-entry"="2"`
  ret void
}

define void @collected() gc "shadow-stack" { ; error[unsupported]: `gc`: no stack maps
  ret void
}

define ghccc void @haskell() { ; error[unsupported]: calling convention `ghccc`
  ret void
}

define void @calls(ptr %f) {
  call cc 10 void %f() ; error[unsupported]: calling convention `cc 10`
  ret void
}

define void @checked(ptr %f) {
  call void %f() [ "kcfi"(i32 7) ] ; error[unsupported]: operand bundle `kcfi`
  ret void
}

define void @swift(ptr swiftself %self) { ; error[unsupported]: parameter attribute `swiftself`
  ret void
}

define void @hooked() "instrument-function-entry"="my_hook" { ; error[unsupported]: convention of this hook
  ret void
}

; A declaration makes no code, so nothing on it is refused.
declare void @elsewhere() safestack

; CHECK: untraced:
define void @untraced() "patchable-function-entry"="0" {
  ret void
}
