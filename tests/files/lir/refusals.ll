; test: compile
define fp128 @quadruple(fp128 %x) {
  %twice = fadd fp128 %x, %x ; error[unsupported]: arithmetic on `fp128`
  ret fp128 %twice
}

define void @huge_value(ptr %p) {
  %all = load [5000 x i32], ptr %p ; error[unsupported]: more than 4096 registers
  store volatile [5000 x i32] %all, ptr %p
  ret void
}

define fp128 @moved_as_bits(fp128 %x) {
  %negated = fneg fp128 %x
  ret fp128 %negated
}
; CHECK: moved_as_bits:
