; test: compile
; IMPROVES: machine-scheduler packets

; Chains that overlap before allocation get registers of their own, so the packetizer can run them side by side.
define void @powers(ptr noalias %a, ptr noalias %b) {
  %p0 = getelementptr i32, ptr %a, i32 0
  %q0 = getelementptr i32, ptr %b, i32 0
  %x0_0 = load i32, ptr %p0
  %x0_1 = mul i32 %x0_0, %x0_0
  %x0_2 = mul i32 %x0_1, %x0_1
  %x0_3 = mul i32 %x0_2, %x0_2
  %x0_4 = mul i32 %x0_3, %x0_3
  store i32 %x0_4, ptr %q0
  %p1 = getelementptr i32, ptr %a, i32 3
  %q1 = getelementptr i32, ptr %b, i32 3
  %x1_0 = load i32, ptr %p1
  %x1_1 = mul i32 %x1_0, %x1_0
  %x1_2 = mul i32 %x1_1, %x1_1
  %x1_3 = mul i32 %x1_2, %x1_2
  %x1_4 = mul i32 %x1_3, %x1_3
  store i32 %x1_4, ptr %q1
  ret void
}
