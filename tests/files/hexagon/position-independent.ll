; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; EXIT: 47
@exported = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@own = internal global [2 x i32] [i32 10, i32 20]
@absent = extern_weak hidden global i32

; Another module may replace an exported symbol. A GOT entry holds its address without an offset.
; CHECK-LABEL: through_got:
; CHECK: [[GOT:r[0-9]+]] = add(pc,##_GLOBAL_OFFSET_TABLE_@PCREL)
; CHECK: [[START:r[0-9]+]] = memw([[GOT]]+##exported@GOT)
; CHECK: memw([[START]]+#8)
define i32 @through_got() noinline {
  %x = load volatile i32, ptr getelementptr (i32, ptr @exported, i32 2)
  ret i32 %x
}

; CHECK-LABEL: relative:
; CHECK: add(pc,##own@PCREL+4)
define ptr @relative() noinline {
  ret ptr getelementptr (i32, ptr @own, i32 1)
}

; A weak symbol that nothing defines is at 0, which is at no fixed distance from the code.
; CHECK-LABEL: weak:
; CHECK: absent@GOT
define ptr @weak() noinline {
  ret ptr @absent
}

; CHECK-LABEL: table:
; CHECK: add(pc,##[[TABLE:.LJTI[0-9_]+]]@PCREL)
; CHECK: .long {{.LBB[0-9_]+}}-[[TABLE]]
define i32 @table(i32 %x, i32 %y) noinline {
  switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e ]
a:
  ret i32 %y
b:
  %sum = add i32 %y, 5
  ret i32 %sum
c:
  %product = mul i32 %y, 7
  ret i32 %product
d:
  %mixed = xor i32 %y, 9
  ret i32 %mixed
e:
  %shifted = shl i32 %y, 2
  ret i32 %shifted
other:
  ret i32 0
}

; CHECK-LABEL: computed:
; CHECK: add(pc,##.Lblock_address.{{[0-9]+}}@PCREL)
define i32 @computed(i1 %first) noinline {
  %to = select i1 %first, ptr blockaddress(@computed, %one), ptr blockaddress(@computed, %two)
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 6
}

define i32 @main() {
  %three = call i32 @through_got()
  %product = call i32 @table(i32 2, i32 %three)
  %at = call ptr @relative()
  %twenty = load i32, ptr %at
  %null = call ptr @weak()
  %is_there = icmp ne ptr %null, null
  %six = call i32 @computed(i1 %is_there)
  %sum = add i32 %product, %twenty
  %all = add i32 %sum, %six
  ret i32 %all
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
