; test: compile --target arm
; test: compile --target arm -O0
; A call that returns twice finds the values as they were, also those that were spilled.
; EXIT: 55
module asm ".text"
module asm ".p2align 2"
module asm ".type save, %function"
module asm "save: mov r1, sp"
module asm "stm r0, {r1, r4-r11, lr}"
module asm "mov r0, #0"
module asm "bx lr"
module asm ".type restore, %function"
module asm "restore: ldm r0, {r1, r4-r11, lr}"
module asm "mov sp, r1"
module asm "mov r0, #1"
module asm "bx lr"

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
  call void asm sideeffect "", "~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r0},~{r1},~{r2},~{r3},~{r12},~{lr}"()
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
  call void asm sideeffect "", "~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r0},~{r1},~{r2},~{r3},~{r12},~{lr}"()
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
