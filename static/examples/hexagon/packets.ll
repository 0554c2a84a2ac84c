; title: Filling packets
; look: The last store and the second jump read a result of their own packet, through `.new`. Packets says why each instruction is not a packet earlier.
; pass: hexagon-packetizer, hexagon-new-value-stores, hexagon-nvj, hexagon-global-sched
target triple = "hexagon"

define i32 @step(ptr %in, ptr %out, i32 %x, i32 %y) {
entry:
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out
  %same = icmp eq i32 %x, 100
  br i1 %same, label %done, label %look

look:
  %word = load i32, ptr %in
  %small = icmp slt i32 %word, %y
  br i1 %small, label %done, label %work

work:
  %mixed = xor i32 %x, %y
  %scaled = mul i32 %mixed, %word
  store i32 %scaled, ptr %in
  br label %done

done:
  ret i32 %sum
}
