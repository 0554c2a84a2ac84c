; test: compile
target triple = "armv6k-unknown-linux-gnueabihf" ; error[unsupported]: for `armv6k`: it is older than ARMv7
define void @f() {
  ret void
}
