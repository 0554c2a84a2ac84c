; title: Move a shift to the next iteration
; look: The loop keeps the whole sample instead of its upper half. The shift then merges into a store of `.h`.
; pass: hexagon-loop-resched, hexagon-bit-simplify
; view: passes
target triple = "hexagon"

define void @delay(ptr %out, ptr %in, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %previous = phi i32 [ 0, %entry ], [ %upper, %loop ]
  %to = getelementptr i16, ptr %out, i32 %i
  %half = trunc i32 %previous to i16
  store i16 %half, ptr %to
  %from = getelementptr i32, ptr %in, i32 %i
  %sample = load i32, ptr %from
  %upper = lshr i32 %sample, 16
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}
