; test: compile --stop-after combine
; IMPROVES: combine instructions
define i32 @known_through_a_phi(ptr %p, ptr %q, i1 %which) {
entry:
  br i1 %which, label %left, label %right
left:
  %x = load volatile i8, ptr %p
  br label %join
right:
  %y = load volatile i8, ptr %q
  br label %join
join:
  %byte = phi i8 [ %x, %left ], [ %y, %right ]
  %word = zext i8 %byte to i32 ; REMARK: done combine
  ret i32 %word
}
; CHECK: [[BYTE:v[0-9]+]]: i32 = phi
; CHECK-NEXT: return [[BYTE]]

define i32 @volatile_keeps_its_size(ptr %p) {
  %word = load volatile i32, ptr %p
  %byte = and i32 %word, 255
  ret i32 %byte
}
; CHECK: (size 4, align 4, volatile)
