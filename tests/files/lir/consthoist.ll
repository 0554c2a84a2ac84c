; test: compile --disable-pass hexagon-cext-opt
; IMPROVES: consthoist words
define i32 @mix(ptr %p, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %state = phi i32 [ 1, %entry ], [ %fourth, %loop ]
  %first = mul i32 %state, 1103515245 ; REMARK: done consthoist
  %second = xor i32 %first, %i
  %third = mul i32 %second, 1103515245
  %turned = call i32 @llvm.bswap.i32(i32 %third)
  %marked = xor i32 %turned, 1103515245
  %fourth = mul i32 %marked, 1103515245
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %end, label %loop
end:
  ret i32 %fourth
}
; CHECK-COUNT-1: 1103515245
