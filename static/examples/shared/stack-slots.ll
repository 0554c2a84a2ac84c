; title: From stack slots to registers
; look: This is IR as a front end leaves it. The loop's test moves to the bottom, and the variables leave the stack.
; pass: sroa, loop-rotate, instsimplify, simplifycfg
; view: passes
target triple = "hexagon"

define i32 @total(ptr %values, i32 %n) {
entry:
  %i = alloca i32
  %sum = alloca i32
  store i32 0, ptr %i
  store i32 0, ptr %sum
  br label %test

test:
  %i.0 = load i32, ptr %i
  %more = icmp slt i32 %i.0, %n
  br i1 %more, label %body, label %end

body:
  %i.1 = load i32, ptr %i
  %at = getelementptr inbounds i32, ptr %values, i32 %i.1
  %value = load i32, ptr %at
  %old = load i32, ptr %sum
  %new = add nsw i32 %old, %value
  store i32 %new, ptr %sum
  %next = add nsw i32 %i.1, 1
  store i32 %next, ptr %i
  br label %test

end:
  %result = load i32, ptr %sum
  ret i32 %result
}
