; title: A stack guard, and a small frame
; look: `parse` checks its guard before it returns. `tiny` makes room for its variable by pushing registers that it does not need.
; pass: stack-protector, prologepilog
target triple = "armv7a-unknown-linux-gnueabihf"

declare i32 @fill(ptr)

define i32 @parse() ssp {
  %line = alloca [64 x i8]
  %length = call i32 @fill(ptr %line)
  ret i32 %length
}

define i32 @tiny() minsize {
  %word = alloca i32
  call i32 @fill(ptr %word)
  %value = load i32, ptr %word
  ret i32 %value
}
