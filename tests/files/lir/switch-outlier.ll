; test: compile --stop-after legalize
; One case lies far from the rest, which a split near the middle would tear apart.
; CHECK: cmp.slt v0, 1000
; CHECK-COUNT-1: jump_table
define i32 @one_outlier(i32 %x) {
  switch i32 %x, label %other [ i32 100, label %a   i32 1000, label %b  i32 1001, label %c
                                i32 1002, label %a  i32 1003, label %d  i32 1004, label %e ]
a:
  ret i32 0
b:
  ret i32 1
c:
  ret i32 2
d:
  ret i32 3
e:
  ret i32 4
other:
  ret i32 5
}
