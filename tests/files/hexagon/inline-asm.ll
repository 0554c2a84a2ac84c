; test: compile

; CHECK-LABEL: tied:
; CHECK: r0 += mpyi(r1,#7)
define i32 @tied(i32 %sum, i32 %x) {
  %r = call i32 asm "$0 += mpyi($1,#$2)", "=r,r,i,0"(i32 %x, i32 7, i32 %sum)
  ret i32 %r
}

; CHECK-LABEL: clobbers:
; CHECK: = r17:16
; CHECK: r16 = #0
; CHECK: r17:16 = memd
define void @clobbers() {
  call void asm sideeffect "r16 = #0", "~{r16}"()
  ret void
}

define void @vector(i32 %x) {
  call void asm sideeffect "v0 = $0", "v"(i32 %x) ; error[unsupported]: inline assembly with the constraint `v`
  ret void
}
