; test: compile --target arm
; IMPROVES: peephole-opt instructions
; EXIT: 69

; CHECK-LABEL: raise:
; CHECK: cmp r2, #9
; CHECK-NEXT: addhi r0, r0, r1, lsl #2
; CHECK-NEXT: bx lr
define i32 @raise(i32 %x, i32 %step, i32 %level) noinline {
  %scaled = shl i32 %step, 2
  %raised = add i32 %x, %scaled
  %high = icmp ugt i32 %level, 9
  %r = select i1 %high, i32 %raised, i32 %x ; REMARK: done peephole-opt: {{.*}}the select is folded into `addhi`
  ret i32 %r
}

; CHECK-LABEL: other_arm:
; CHECK: eorne r0, r0, #3
define i32 @other_arm(i32 %x, i32 %key) noinline {
  %flipped = xor i32 %x, 3
  %plain = icmp eq i32 %key, 7
  %r = select i1 %plain, i32 %x, i32 %flipped
  ret i32 %r
}

define i32 @shared_arm(i32 %x, i32 %key, ptr %out) noinline {
  %flipped = xor i32 %x, 3
  store i32 %flipped, ptr %out
  %plain = icmp eq i32 %key, 7
  %r = select i1 %plain, i32 %x, i32 %flipped ; REMARK: missed peephole-opt: {{.*}}its result has other users
  ret i32 %r
}

; The load must happen before the store, so it cannot wait for the select.
define i32 @old_value(ptr %p, i32 %key) noinline {
  %old = load i32, ptr %p
  store i32 0, ptr %p
  %wanted = icmp eq i32 %key, 7
  %r = select i1 %wanted, i32 %old, i32 %key ; REMARK: missed peephole-opt: {{.*}}the memory may change
  ret i32 %r
}

define i32 @main() {
  %out = alloca i32
  %a = call i32 @raise(i32 1, i32 10, i32 10)
  %b = call i32 @raise(i32 2, i32 10, i32 9)
  %c = call i32 @other_arm(i32 8, i32 0)
  %d = call i32 @shared_arm(i32 6, i32 7, ptr %out)
  %e = call i32 @old_value(ptr %out, i32 7)
  %f = call i32 @other_arm(i32 4, i32 7)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %ef = add i32 %e, %f
  %abcd = add i32 %ab, %cd
  %all = add i32 %abcd, %ef
  ret i32 %all
}
