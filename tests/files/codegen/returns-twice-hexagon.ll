; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; A call that returns twice finds the values as they were, also those that were spilled.
; EXIT: 55
module asm ".text"
module asm ".p2align 2"
module asm "save:"
module asm "memd(r0+#0) = r17:16"
module asm "memd(r0+#8) = r19:18"
module asm "memd(r0+#16) = r21:20"
module asm "memd(r0+#24) = r23:22"
module asm "memd(r0+#32) = r25:24"
module asm "memd(r0+#40) = r27:26"
module asm "memd(r0+#48) = r29:28"
module asm "memd(r0+#56) = r31:30"
module asm "{ r0 = #0; jumpr r31 }"
module asm "restore:"
module asm "r17:16 = memd(r0+#0)"
module asm "r19:18 = memd(r0+#8)"
module asm "r21:20 = memd(r0+#16)"
module asm "r23:22 = memd(r0+#24)"
module asm "r25:24 = memd(r0+#32)"
module asm "r27:26 = memd(r0+#40)"
module asm "r29:28 = memd(r0+#48)"
module asm "r31:30 = memd(r0+#56)"
module asm "{ r0 = #1; jumpr r31 }"

@buffer = global [8 x i64] zeroinitializer, align 8
@input = global i32 5
@jumps = global i32 0

declare i32 @save(ptr) returns_twice
declare void @restore(ptr) noreturn

define void @jump_back() noinline {
  call void @restore(ptr @buffer)
  unreachable
}

; A counter starts from `%first`, which the loop makes look dead. The empty statements force both into spill slots.
define i32 @counter() noinline {
entry:
  %first = load volatile i32, ptr @input
  %returned = call i32 @save(ptr @buffer)
  %is_second = icmp ne i32 %returned, 0
  br i1 %is_second, label %done, label %count
count:
  %n = phi i32 [ %first, %entry ], [ %more, %count ]
  call void asm sideeffect "", "~{r16},~{r17},~{r18},~{r19},~{r20},~{r21},~{r22},~{r23},~{r24},~{r25},~{r26},~{r27},~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15},~{r28}"()
  %more = add i32 %n, 3
  store volatile i32 %more, ptr @jumps
  %is_short = icmp ult i32 %more, 40
  br i1 %is_short, label %count, label %jump
jump:
  call void @restore(ptr @buffer)
  unreachable
done:
  ret i32 %first
}

; The same, where the value that takes over is a phi outside any loop.
define i32 @merged(i1 %changes) noinline {
entry:
  %first = load volatile i32, ptr @input
  %returned = call i32 @save(ptr @buffer)
  %is_second = icmp ne i32 %returned, 0
  br i1 %is_second, label %done, label %choose
choose:
  br i1 %changes, label %change, label %join
change:
  %other = load volatile i32, ptr @jumps
  br label %join
join:
  %chosen = phi i32 [ %first, %choose ], [ %other, %change ]
  call void asm sideeffect "", "~{r16},~{r17},~{r18},~{r19},~{r20},~{r21},~{r22},~{r23},~{r24},~{r25},~{r26},~{r27},~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15},~{r28}"()
  store volatile i32 %chosen, ptr @jumps
  call void @restore(ptr @buffer)
  unreachable
done:
  ret i32 %first
}

; The frame must still be there when the last call jumps back.
define void @last_call() noinline {
entry:
  %returned = call i32 @save(ptr @buffer)
  %is_second = icmp ne i32 %returned, 0
  br i1 %is_second, label %done, label %call
call:
  tail call void @jump_back() ; REMARK-NOT: tail-calls
  ret void
done:
  ret void
}

define i32 @main() {
  %counted = call i32 @counter()
  %merged = call i32 @merged(i1 true)
  call void @last_call()
  %tens = mul i32 %counted, 10
  %status = add i32 %tens, %merged
  ret i32 %status
}
