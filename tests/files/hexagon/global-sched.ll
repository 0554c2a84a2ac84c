; test: compile
; IMPROVES: hexagon-global-sched packets
declare i32 @first(i32)
declare i32 @second(i32)

define i32 @scaled(i32 %x, i32 %y, i1 zeroext %wanted) {
entry:
  br i1 %wanted, label %work, label %done
work:
  %product = mul i32 %x, %y ; REMARK: done hexagon-global-sched: hoisted into a free slot before the branch
  %square = mul i32 %product, %product
  %r = tail call i32 @first(i32 %square)
  ret i32 %r
done:
  %other = tail call i32 @second(i32 %x)
  ret i32 %other
}
