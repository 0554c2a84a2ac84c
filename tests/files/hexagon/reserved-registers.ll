; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; EXIT: 91
@port = global i32 0

; `r18` is saved without the other half of its pair, or the callee's write would be undone.
; CHECK-LABEL: crowded:
; CHECK-NOT: r19
; CHECK: memw({{.*}}) = r18
; CHECK-NOT: r19
; CHECK: .size crowded
define void @crowded() noinline optsize "target-features"="+reserved-r19" {
  call void asm sideeffect "", "~{r16},~{r17},~{r18},~{r20}"()
  call void @set(i32 91)
  store volatile i32 1, ptr @port
  ret void
}

define void @set(i32 %value) noinline "target-features"="+reserved-r19" {
  call void @llvm.write_register.i32(metadata !0, i32 %value)
  ret void
}

define i32 @main() "target-features"="+reserved-r19" {
  %old = call i32 @llvm.read_register.i32(metadata !0)
  call void @crowded()
  %new = call i32 @llvm.read_register.i32(metadata !0)
  call void @llvm.write_register.i32(metadata !0, i32 %old)
  ret i32 %new
}

!0 = !{!"r19"}
