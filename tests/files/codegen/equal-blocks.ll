; Cases with the same code become one, however short they are.
; test: compile --target arm --cpu cortex-m4
; IMPROVES: tail-merge instructions
; CHECK: tbb
; CHECK-NEXT: .LJTI
; CHECK-NEXT: .byte ([[SAME:\.LBB\w+]]-
; CHECK-NEXT: .byte
; CHECK-NEXT: .byte ([[SAME]]-
; CHECK-NEXT: .byte
; CHECK-NEXT: .byte ([[SAME]]-
define void @field(i32 %kind, ptr %p) {
entry:
  switch i32 %kind, label %impossible [
    i32 0, label %a
    i32 1, label %b
    i32 2, label %c
    i32 3, label %d
    i32 4, label %e
  ]
a:
  %from.a = load volatile i32, ptr %p
  br label %end
b:
  %byte = load volatile i8, ptr %p
  %from.b = zext i8 %byte to i32
  br label %end
c:
  %from.c = load volatile i32, ptr %p
  br label %end
d:
  %half = load volatile i16, ptr %p
  %from.d = zext i16 %half to i32
  br label %end
e:
  %from.e = load volatile i32, ptr %p
  br label %end
end:
  %value = phi i32 [ %from.a, %a ], [ %from.b, %b ], [ %from.c, %c ], [ %from.d, %d ], [ %from.e, %e ]
  call void @use(i32 %value, ptr %p)
  store volatile i32 0, ptr %p
  ret void
impossible:
  unreachable
}

declare void @use(i32, ptr)
