; test: compile
; IMPROVES: tailduplication packets
declare i32 @first()
declare i32 @second()

; CHECK-COUNT-2: dealloc_return
; REMARK: duplicated a short block
define i32 @f(i1 %which) {
entry:
  br i1 %which, label %a, label %b
a:
  %x = call i32 @first()
  %x3 = mul i32 %x, 3
  br label %done
b:
  %y = call i32 @second()
  %y5 = xor i32 %y, 4
  br label %done
done:
  %r = phi i32 [ %x3, %a ], [ %y5, %b ]
  ret i32 %r
}
