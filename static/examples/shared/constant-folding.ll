; title: A constant decides a branch
; look: The load of a constant folds, the branch on it goes, and so does the square that only the dead side needed.
; pass: instsimplify, simplifycfg, dce
; view: passes
target triple = "hexagon"

@tracing = constant i32 0

declare void @trace(i32)

define i32 @scale(i32 %x) {
entry:
  %square = mul i32 %x, %x
  %level = load i32, ptr @tracing
  %on = icmp ne i32 %level, 0
  br i1 %on, label %log, label %work

log:
  call void @trace(i32 %square)
  br label %work

work:
  %twice = mul i32 %x, 2
  ret i32 %twice
}
