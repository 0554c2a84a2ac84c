; test: compile --snapshot --stop-after lower-invoke
define i32 @used_as_another_type(i64 %x) {
  ret i32 %x ; error[type]: `%x` has type `i64`
}

define i32 @wrong_result() {
  ret i8 0 ; error[type]: returns `i8`
}

define i32 @not_on_every_path(i1 %c) {
  br i1 %c, label %some, label %all
some:
  %x = add i32 1, 2
  br label %all
all:
  ret i32 %x ; error[dominance]: `%x`
}

define i32 @uses_itself() {
  %x = add i32 %x, 1 ; error[dominance]: `%x`
  ret i32 %x
}

define i32 @phi_lacks_an_edge(i1 %c) {
top:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %x = phi i32 [ 1, %top ] ; error[invalid-ir]: `%side`
  ret i32 %x
}

define void @no_terminator() {
  %x = add i32 1, 2 ; error[syntax]: terminator
next:
  ret void
}

define void @no_such_label() {
  br label %away ; error[undefined-name]: `%away`
}

define void @back_to_the_entry() {
top:
  br label %top ; error[invalid-ir]: first block
}

define void @same_case(i8 %x) {
  switch i8 %x, label %end [ i8 -1, label %end i8 255, label %end ] ; error[invalid-ir]: two cases
end:
  ret void
}

define i8 @narrowing_extension(i32 %x) {
  %y = zext i32 %x to i8 ; error[type]: makes an integer wider
  ret i8 %y
}

define ptr @no_such_field(ptr %p) {
  %q = getelementptr { i8, i8 }, ptr %p, i32 0, i32 2 ; error[type]: no member
  ret ptr %q
}

define i32 @intrinsic_misused(i32 %x) {
  %y = call i32 @llvm.fshl.i32(i32 %x) ; error[type]: `@llvm.fshl.i32`
  ret i32 %y
}

%endless = type { i32, [1 x %endless] } ; error[type]: contains itself
