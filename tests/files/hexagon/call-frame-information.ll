; test: compile
declare i32 @work(i32)

; The rules come before the packet of a call, since the unwinder looks up an address within it.
; CHECK-LABEL: plain:
; CHECK-NEXT: .cfi_startproc
; CHECK-NEXT: .cfi_def_cfa 30, 8
; CHECK-NEXT: .cfi_offset 31, -4
; CHECK-NEXT: .cfi_offset 30, -8
; CHECK: call work
; CHECK: .cfi_endproc
define i32 @plain(i32 %x) uwtable {
  %y = call i32 @work(i32 %x)
  %z = add i32 %y, 1
  ret i32 %z
}

; CHECK-LABEL: saves:
; CHECK: .cfi_offset 17, -12
; CHECK-NEXT: .cfi_offset 16, -16
; CHECK: call work
define i32 @saves(i32 %x) {
  %y = call i32 @work(i32 %x)
  %z = add i32 %y, %x
  ret i32 %z
}

; The early exit has no frame, though it comes after the code that has one.
; CHECK-LABEL: early_exit:
; CHECK: .cfi_def_cfa 30, 8
; CHECK: dealloc_return
; CHECK: .cfi_def_cfa 29, 0
; CHECK-NEXT: .cfi_restore 31
; CHECK: jumpr r31
define i32 @early_exit(i32 %x, i32 %y) {
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %quick, label %slow, !prof !{!"branch_weights", i32 1, i32 100}
slow:
  %z = call i32 @work(i32 %x)
  %sum = add i32 %z, 1
  ret i32 %sum
quick:
  %square = mul i32 %y, %y
  ret i32 %square
}

; CHECK-LABEL: never_unwinds:
; CHECK-NOT: .cfi
define i32 @never_unwinds(i32 %x) nounwind {
  %y = call i32 @work(i32 %x)
  ret i32 %y
}
