; test: compile --target arm

define i32 @indexed(ptr %p, i32 %i) {
  %j = add i32 %i, 1
  %first = getelementptr i32, ptr %p, i32 %i
  %second = getelementptr i32, ptr %p, i32 %j
  %a = load i32, ptr %first ; REMARK: missed arm-ldst-opt: 2 adjacent loads are not merged
  %b = load i32, ptr %second
  %r = mul i32 %a, %b
  ret i32 %r
}

define void @mixed(ptr %p, i32 %x, float %y) {
  %q = getelementptr i8, ptr %p, i32 4
  store i32 %x, ptr %p ; REMARK: missed arm-ldst-opt: 2 adjacent stores are not merged: `r1` and `s0` are different kinds of register
  store float %y, ptr %q
  ret void
}

declare void @anything()

define void @across_a_call(ptr %p, i32 %x, i32 %y) {
  %q = getelementptr i8, ptr %p, i32 4
  store i32 %x, ptr %p ; REMARK: missed arm-ldst-opt: 2 adjacent stores are not merged
  call void @anything()
  store i32 %y, ptr %q
  ret void
}
