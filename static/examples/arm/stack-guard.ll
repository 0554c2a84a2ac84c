; title: A guard above the array
; look: A guard word is stored on entry, and compared before the return.
; pass: stack-protector
target triple = "armv7a-linux-gnueabihf"

define void @read_line() sspstrong {
  %buffer = alloca [64 x i8]
  call void @fill(ptr %buffer)
  ret void
}

declare void @fill(ptr)
