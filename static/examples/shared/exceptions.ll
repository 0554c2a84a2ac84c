; title: A call that may throw
; look: No unwind tables are made, so the invoke becomes a plain call and its landing pad goes. A warning says so.
; pass: lower-invoke
; view: passes
target triple = "hexagon"

declare i32 @parse(ptr)
declare i32 @__gxx_personality_v0(...)

define i32 @parse_or_zero(ptr %text) personality ptr @__gxx_personality_v0 {
entry:
  %value = invoke i32 @parse(ptr %text) to label %done unwind label %failed

failed:
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %done

done:
  %result = phi i32 [ %value, %entry ], [ 0, %failed ]
  ret i32 %result
}
