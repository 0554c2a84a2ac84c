; test: compile
; IMPROVES: hexagon-packetizer packets
; IMPROVES: hexagon-new-predicates packets
; IMPROVES: hexagon-new-value-stores packets
; IMPROVES: hexagon-nvj packets
declare void @report()

; CHECK-LABEL: store_sum:
; CHECK: { r[[SUM:[0-9]+]] = add(r1,r2)
; CHECK-NEXT: memw(r0+#0) = r[[SUM]].new
define void @store_sum(ptr %p, i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  store i32 %sum, ptr %p ; REMARK: done hexagon-new-value-stores:
  ret void
}

; CHECK-LABEL: choose:
; CHECK: { p0 = cmp.gt(r1,r2)
; CHECK-NEXT: if (p0.new) r0 = add(r0,r3)
define i32 @choose(i32 %x, i32 %a, i32 %b, i32 %y) {
  %more = icmp sgt i32 %a, %b
  %sum = add i32 %x, %y
  %r = select i1 %more, i32 %sum, i32 %x ; REMARK: done hexagon-new-predicates:
  ret i32 %r
}

; CHECK-LABEL: last:
; CHECK: if (!cmp.eq(r{{[0-9]+}}.new,#0)) jump:t
define ptr @last(ptr %list) {
entry:
  br label %walk
walk:
  %node = phi ptr [ %list, %entry ], [ %next, %walk ]
  %next = load ptr, ptr %node
  %end = icmp eq ptr %next, null
  br i1 %end, label %done, label %walk ; REMARK: done hexagon-nvj:
done:
  ret ptr %node
}

; A load cannot share a packet with a store that may overlap it.
; CHECK-LABEL: overlap:
; CHECK: { memw(r0+#0) = r2 }
define i32 @overlap(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  %r = load i32, ptr %q
  ret i32 %r
}
