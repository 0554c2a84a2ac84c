; RUN: llc -mtriple=armv7r-none-eabi -mcpu=cortex-r4f
; test: compile

; The CPU comes from the command alone. It has no divider, and sixteen `d` registers.
; CHECK: .cpu cortex-r4f
; CHECK-NEXT: .fpu vfpv3-d16
; CHECK-NEXT: Tag_CPU_arch, 10
; CHECK-NEXT: Tag_CPU_arch_profile, 82
; CHECK-NOT: {{Tag_DIV_use|Tag_CPU_unaligned_access|Tag_ABI_VFP_args}}
; CHECK: Tag_ABI_PCS_R9_use, 3
; CHECK-NEXT: Tag_ABI_PCS_wchar_t, 2
; CHECK-NEXT: Tag_ABI_enum_size, 1
; CHECK: __aeabi_idiv
define i32 @quotient(i32 %a, i32 %b) "target-features"="+strict-align,+reserve-r9" {
  %r = sdiv i32 %a, %b
  ret i32 %r
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"wchar_size", i32 2}
!1 = !{i32 1, !"min_enum_size", i32 1}
