; test: compile
declare i32 @distant(i32)

; CHECK-LABEL: long_calls:
; CHECK: call ##distant
; CHECK: call ##__hexagon_divsi3
; CHECK: jump ##distant
define i32 @long_calls(i32 %x) "target-features"="+long-calls" {
  %y = call i32 @distant(i32 %x)
  %share = sdiv i32 %y, %x
  %z = tail call i32 @distant(i32 %share)
  ret i32 %z
}

; CHECK-LABEL: serial:
; CHECK: { r0 = add(r0,r1) }
; CHECK-NEXT: { jumpr r31 }
define i32 @serial(i32 %x, i32 %y) "target-features"="-packets" {
  %sum = add i32 %x, %y
  ret i32 %sum
}

; CHECK-LABEL: plain_update:
; CHECK-NOT: +=
; CHECK-NOT: .new
; CHECK: .size plain_update
define void @plain_update(ptr %p) "target-features"="-memops,-nvs" {
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret void
}

; CHECK-LABEL: no_new_value_jump:
; CHECK-NOT: if ({{!?}}cmp.
; CHECK: .size no_new_value_jump
define void @no_new_value_jump(ptr %p) "target-features"="-nvj" {
entry:
  br label %wait
wait:
  %x = load volatile i32, ptr %p
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %wait, label %done
done:
  ret void
}

; CHECK-LABEL: no_duplex:
; CHECK: { r0 = #1 }
define i32 @no_duplex() "target-features"="-duplex" {
  ret i32 1
}
