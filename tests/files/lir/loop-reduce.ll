; test: compile --prefix ASM
; test: compile --stop-after hexagon-isel --prefix GAIN
; GAIN-IMPROVES: loop-reduce instructions
; GAIN-IMPROVES: post-increment instructions
; GAIN-IMPROVES: hardware-loops instructions
define i32 @column(ptr %rows, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %cell = getelementptr [3 x i32], ptr %rows, i32 %i, i32 2
  %value = load i32, ptr %cell ; REMARK: done loop-reduce: replaced an index by a pointer that steps by 12 bytes
  ; ^ REMARK: done post-increment
  %more = xor i32 %sum, %value
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %end, label %loop ; REMARK: done hardware-loops: this loop became hardware loop 0
end:
  ret i32 %more
}
; ASM-CHECK: loop0(
; ASM-CHECK: memw({{r[0-9]+}}++#12)
; ASM-CHECK-NOT: cmp
; ASM-CHECK: :endloop0

; `a[n - 1 - i]` is `a[n + ~i]` to LLVM.
define i32 @backwards(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %complement = xor i32 %i, -1
  %index = add i32 %n, %complement
  %cell = getelementptr i32, ptr %a, i32 %index
  %value = load i32, ptr %cell
  %more = xor i32 %sum, %value
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret i32 %more
}
; ASM-CHECK: memw({{r[0-9]+}}++#-4)
