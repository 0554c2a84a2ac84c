; test: compile --stop-after dce
define i32 @triangle(i32 %n) {
entry:
  %i = alloca i32
  %sum = alloca i32
  store i32 0, ptr %i
  store i32 0, ptr %sum
  br label %test
test:
  %0 = load i32, ptr %i
  %more = icmp slt i32 %0, %n
  br i1 %more, label %body, label %end ; REMARK: done loop-rotate: moved the test
body:
  %1 = load i32, ptr %i
  %2 = load i32, ptr %sum
  %add = add i32 %2, %1
  store i32 %add, ptr %sum
  %next = add nsw i32 %1, 1
  store i32 %next, ptr %i
  br label %test
end:
  %3 = load i32, ptr %sum
  ret i32 %3
}
; CHECK: icmp sgt i32 %n, 0
; CHECK: body:
; CHECK: [[MORE:%[a-z0-9.]+]] = icmp slt i32 %next, %n
; CHECK-NEXT: br i1 [[MORE]], label %body, label %end
