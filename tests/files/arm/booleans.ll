; test: compile --target arm --cpu cortex-a15

; CHECK-LABEL: is_zero:
; CHECK-NEXT: clz r0, r0
; CHECK-NEXT: lsr r0, r0, #5
; CHECK-NEXT: bx lr
define i1 @is_zero(i32 %x) {
  %zero = icmp eq i32 %x, 0
  ret i1 %zero
}

; CHECK-LABEL: is_set:
; CHECK-NEXT: cmp r0, #0
; CHECK-NEXT: movne r0, #1
; CHECK-NEXT: bx lr
define i1 @is_set(i32 %x) {
  %set = icmp ne i32 %x, 0
  ret i1 %set
}

declare zeroext i1 @ask()

; The callee's answer is 0 or 1 already.
; CHECK-LABEL: passed_on:
; CHECK: {{bl[a-z]*}} ask
; CHECK-NOT: cmp
; CHECK: pop
define zeroext i1 @passed_on(i1 zeroext %asks, ptr %done) {
entry:
  br i1 %asks, label %asking, label %end
asking:
  %answer = call zeroext i1 @ask()
  br label %end
end:
  %result = phi i1 [ %answer, %asking ], [ true, %entry ]
  store i32 0, ptr %done
  ret i1 %result
}

; CHECK-LABEL: ordered:
; CHECK-NOT: orr
; CHECK: moveq
define i1 @ordered(i32 %a, i32 %b, i32 %c, i32 %d) {
  %same = icmp eq i32 %a, %b
  %by.first = icmp ult i32 %a, %b
  %by.second = icmp ult i32 %c, %d
  %less = select i1 %same, i1 %by.second, i1 %by.first
  ret i1 %less
}
