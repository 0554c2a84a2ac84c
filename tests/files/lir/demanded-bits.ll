; test: compile --stop-after demanded-bits
; IMPROVES: demanded-bits instructions
define void @around_a_loop(ptr %out, i32 %start, i32 %count) {
entry:
  br label %loop
loop:
  %value = phi i32 [ %start, %entry ], [ %masked, %loop ]
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %tripled = mul i32 %value, 3
  %masked = and i32 %tripled, 65535 ; REMARK: done demanded-bits: removed a mask
  %fewer = add i32 %left, -1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  %half = trunc i32 %masked to i16
  store i16 %half, ptr %out
  ret void
}

; The shift brings a masked bit into view.
define void @seen(ptr %out, i32 %x) {
  %masked = and i32 %x, 255
  %lowered = lshr i32 %masked, 1
  %byte = trunc i32 %lowered to i8
  store i8 %byte, ptr %out
  ret void
}
; CHECK-NOT: and
; CHECK: function @seen
; CHECK: and v1, 255
