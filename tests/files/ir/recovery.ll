; test: compile --snapshot --stop-after lower-invoke
; An error costs only the function or the global that holds it.
source_filename = "recovery.c"
@short = global [3 x i8] c"ab" ; error[type]: the string has 2 bytes
@short = global i8 0 ; error[redefinition]: `@short`

define i32 @misspelt(i32 %x) {
  %y = ad i32 %x, 1 ; error[syntax]: `ad` is not an instruction
  ret i32 %y
}

define i32 @operand_missing(i32 %x) {
  %y = add i32 %x, ; error[syntax]: expected a value after `,`
}

define i32 @never_closed(i32 %x) { ; error[syntax]: never closed
  ret i32 %x

define i8 @fine() {
  %byte = load i8, ptr @short
  ret i8 %byte
}

define void @calls_nothing() {
  call void @nowhere() ; error[undefined-name]: `@nowhere`
  ret void
}

%loose = add i32 1, 2 ; error[syntax]: outside of any function
