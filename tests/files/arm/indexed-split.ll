; test: compile --target arm
; IMPROVES: two-address instructions
; EXIT: 11

@words = global [4 x i32] [i32 3, i32 4, i32 5, i32 0]

; The old pointer is needed after the store, so a pre-indexed store would have to work on a copy of it.
; CHECK-LABEL: link:
; CHECK-NOT: ]!
; CHECK: lower:
define void @link(ptr %node, i32 %value) noinline {
  %field = getelementptr i8, ptr %node, i32 8
  store i32 %value, ptr %field ; REMARK: done two-address: the indexed access is split into a plain one and an `add`
  store ptr %field, ptr %node
  ret void
}

; The arm that is already in the result's register is the one to overwrite.
; CHECK-NEXT: cmp r2, #5
; CHECK-NEXT: mov{{..}} r0, r1
; CHECK-NEXT: bx lr
define i32 @lower(i32 %a, i32 %b, i32 %key) noinline {
  %first = icmp slt i32 %key, 5
  %r = select i1 %first, i32 %a, i32 %b ; REMARK: done two-address: the select overwrites its other arm
  ret i32 %r
}

; The loop needs the old pointer after the load, so the step becomes an `add` of its own.
define ptr @find_zero(ptr %start) noinline {
entry:
  br label %loop
loop:
  %p = phi ptr [%start, %entry], [%next, %loop]
  %word = load i32, ptr %p
  %next = getelementptr i8, ptr %p, i32 4
  %is_zero = icmp eq i32 %word, 0
  br i1 %is_zero, label %end, label %loop
end:
  store ptr %next, ptr %p
  ret ptr %p
}

define i32 @main() {
  call ptr @find_zero(ptr @words)
  call void @link(ptr @words, i32 11)
  %field = load ptr, ptr @words
  %value = load i32, ptr %field
  %r = call i32 @lower(i32 1, i32 %value, i32 5)
  ret i32 %r
}
