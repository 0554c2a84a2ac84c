; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; EXIT: 3

; One frame up are the frame address and the return address that the caller finds for itself.
define i32 @inner(ptr %frame, ptr %return) noinline {
  %outer_frame = call ptr @llvm.frameaddress.p0(i32 1)
  %outer_return = call ptr @llvm.returnaddress(i32 1)
  %same_frame = icmp eq ptr %outer_frame, %frame
  %same_return = icmp eq ptr %outer_return, %return
  %one = zext i1 %same_frame to i32
  %two = select i1 %same_return, i32 2, i32 0
  %r = or i32 %one, %two
  ret i32 %r
}

define i32 @main() {
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  %return = call ptr @llvm.returnaddress(i32 0)
  %r = call i32 @inner(ptr %frame, ptr %return)
  ret i32 %r
}
