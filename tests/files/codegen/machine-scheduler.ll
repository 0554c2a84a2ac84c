; test: compile --disable-pass hexagon-packetizer --stop-after machine-scheduler
; The second chain starts while the first is still running.
; CHECK: L2_loadri_io
; CHECK-NEXT: L2_loadri_io
; REMARK: done machine-scheduler: reordered
define void @f(ptr noalias %a, ptr noalias %b) {
  %x = load i32, ptr %a
  %x2 = mul i32 %x, %x
  %x4 = mul i32 %x2, %x2
  store i32 %x4, ptr %a
  %y = load i32, ptr %b
  %y2 = mul i32 %y, %y
  %y4 = mul i32 %y2, %y2
  store i32 %y4, ptr %b
  ret void
}
