; test: compile
target triple = "thumbv7em-none-eabihf"
define void @f() "target-cpu"="cortex-m4" { ; error[unsupported]: for `cortex-m4`: the M profile runs only Thumb code
  ret void
}
