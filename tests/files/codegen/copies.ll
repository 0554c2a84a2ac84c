; test: compile
; IMPROVES: register-coalescer instructions

; The two phis swap on every trip, so one of their copies must stay.
define i32 @swap(i32 %a, i32 %b, ptr %flag) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %a, %entry ], [ %y, %loop ]
  %y = phi i32 [ %b, %entry ], [ %x, %loop ]
  store volatile i32 %x, ptr %flag
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done
done:
  ret i32 %y
}
; REMARK: missed register-coalescer: a copy stays in this loop
