; test: compile --stop-after legalize
declare void @act(i32)

define void @table_and_outlier(i32 %x) {
  switch i32 %x, label %end [ i32 10, label %a  i32 11, label %b  i32 12, label %c  i32 13, label %a
                              i32 14, label %d  i32 16, label %b  i32 90000, label %c  i32 90001, label %d ]
a:
  call void @act(i32 1)
  br label %end
b:
  call void @act(i32 2)
  br label %end
c:
  call void @act(i32 3)
  br label %end
d:
  call void @act(i32 4)
  br label %end
end:
  ret void
}
; CHECK: cmp.slt v0, 90000
; CHECK-COUNT-1: jump_table

define void @bit_test(i32 %x) {
  switch i32 %x, label %end [ i32 1, label %yes  i32 4, label %yes  i32 9, label %yes  i32 16, label %yes ]
yes:
  call void @act(i32 0)
  br label %end
end:
  ret void
}
; CHECK: and {{v[0-9]+}}, 66066
