; test: compile --stop-after dce
; IMPROVES: dce instructions
declare i32 @pure(i32) memory(none) willreturn
declare i32 @may_spin(i32) memory(none)

define void @idle(ptr %p) {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ] ; REMARK: removed this `phi` and 2 more
  %next = call i32 @pure(i32 %count)
  %unused = load i32, ptr %p
  %spun = call i32 @may_spin(i32 0)
  %busy = load volatile i1, ptr %p
  br i1 %busy, label %loop, label %end
end:
  ret void
}
; CHECK: loop:
; CHECK-NEXT: call i32 @may_spin
; CHECK-NEXT: load volatile
