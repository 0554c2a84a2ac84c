; test: compile
; IMPROVES: hexagon-copy-combine instructions
declare i32 @take(i32, i32, i32, i32)

; CHECK-DAG: r3:2 = combine(##100000,r4)
; CHECK-DAG: r1:0 = combine(#2,#1)
define i32 @f(i32, i32, i32, i32, i32 %x) {
  %r = tail call i32 @take(i32 1, i32 2, i32 %x, i32 100000) ; REMARK: done hexagon-copy-combine:
  ret i32 %r
}
