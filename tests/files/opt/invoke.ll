; test: compile --stop-after lower-invoke
declare i32 @may_throw()
declare i32 @personality(...)

define i32 @guarded() personality ptr @personality {
  %x = invoke i32 @may_throw() to label %done unwind label %pad ; warning[no-unwind]: no exception tables
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  %result = phi i32 [ %x, %0 ], [ -1, %pad ]
  ret i32 %result
}
; CHECK: %x = call i32 @may_throw()
; CHECK-NOT: landingpad
; CHECK: phi i32 [ %x, %0 ]{{$}}

; The warning is given once.
define void @again() personality ptr @personality {
  invoke i32 @may_throw() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
done:
  ret void
}
