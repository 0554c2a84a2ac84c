; test: compile
; IMPROVES: hexagon-save-routines words
declare void @pause()
declare void @take(i32, i32, i32, i32, i32, i32)

; CHECK: call __save_r16_through_r21
; CHECK: jump __restore_r16_through_r21_and_deallocframe
define void @keep(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f) optsize { ; REMARK: done hexagon-save-routines: shared routines save and restore `r17:16`, `r19:18` and `r21:20`
  %room = alloca [400 x i8]
  store volatile i8 0, ptr %room
  call void @pause()
  call void @take(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f)
  ret void
}
