; title: From indices to pointers
; look: The gain is computed once, both arrays get a pointer that its access advances, and the hardware counts the iterations.
; pass: loop-reduce, licm, hardware-loops, post-increment, consthoist
; view: passes
target triple = "hexagon"

define void @scale(ptr noalias %out, ptr %in, i32 %count, i32 %gain, i32 %volume) {
entry:
  %any = icmp sgt i32 %count, 0
  br i1 %any, label %loop, label %done

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i16, ptr %in, i32 %i
  %sample = load i16, ptr %from
  %wide = sext i16 %sample to i32
  %factor = mul i32 %gain, %volume
  %scaled = mul i32 %wide, %factor
  %dithered = xor i32 %scaled, 23130
  %to = getelementptr i32, ptr %out, i32 %i
  store i32 %dithered, ptr %to
  %next = add nuw nsw i32 %i, 1
  %more = icmp ne i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
