; title: More values than registers
; look: Fourteen values live across a call, so some go to the stack; each is loaded once for the loop that uses it.
; pass: live-range-splitting
target triple = "hexagon"

define i32 @crowded(ptr %in, i32 %n) {
entry:
  %v0 = load volatile i32, ptr %in
  %v1 = load volatile i32, ptr %in
  %v2 = load volatile i32, ptr %in
  %v3 = load volatile i32, ptr %in
  %v4 = load volatile i32, ptr %in
  %v5 = load volatile i32, ptr %in
  %v6 = load volatile i32, ptr %in
  %v7 = load volatile i32, ptr %in
  %v8 = load volatile i32, ptr %in
  %v9 = load volatile i32, ptr %in
  %v10 = load volatile i32, ptr %in
  %v11 = load volatile i32, ptr %in
  %v12 = load volatile i32, ptr %in
  %v13 = load volatile i32, ptr %in
  call void @pause()
  br label %loop

loop:
  %s0 = phi i32 [ 0, %entry ], [ %s14, %loop ]
  %s1 = xor i32 %s0, %v0
  %s2 = mul i32 %s1, %v1
  %s3 = xor i32 %s2, %v2
  %s4 = mul i32 %s3, %v3
  %s5 = xor i32 %s4, %v4
  %s6 = mul i32 %s5, %v5
  %s7 = xor i32 %s6, %v6
  %s8 = mul i32 %s7, %v7
  %s9 = xor i32 %s8, %v8
  %s10 = mul i32 %s9, %v9
  %s11 = xor i32 %s10, %v10
  %s12 = mul i32 %s11, %v11
  %s13 = xor i32 %s12, %v12
  %s14 = mul i32 %s13, %v13
  %more = icmp ult i32 %s14, %n
  br i1 %more, label %loop, label %done

done:
  ret i32 %s14
}

declare void @pause()
