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

; CHECK-LABEL: modifier_register:
; CHECK: m1 = r1
; CHECK: memw({{r[0-9]+}}++m1)
define i32 @modifier_register(ptr %p, i32 %step) {
  %both = call { i32, ptr } asm "$0 = memw($1++$2)", "=&r,=r,a,1,~{m0}"(i32 %step, ptr %p)
  %r = extractvalue { i32, ptr } %both, 0
  ret i32 %r
}

; CHECK-LABEL: named:
; CHECK: p1 = r2
; CHECK: p0 = and(p1,p1); r7:6 = r1:0
; CHECK: r0 = p0
define i32 @named(i64 %pair, i32 %bits) {
  %r = call i32 asm "$0 = and($1,$1); r7:6 = $2", "={p0},{p1},{r0},~{r7:6}"(i32 %bits, i64 %pair)
  ret i32 %r
}

; CHECK-LABEL: modifiers:
; CHECK: // r1 r0 i -7 7 r2+#0 modifiers
define void @modifiers(i64 %pair, ptr %p) {
  call void asm sideeffect "// ${0:H} ${0:L} ${1:I} ${1:n} ${1:c} ${2:a} ${3:c}", "r,i,r,s"(i64 %pair, i32 7, ptr %p, ptr @modifiers)
  ret void
}

define void @half_of_a_word(i32 %x) {
  call void asm sideeffect "r0 = ${0:H}", "r"(i32 %x) ; error[unsupported]: the modifier `H` on operand 0
  ret void
}

define void @not_constant(i32 %x) {
  call void asm sideeffect "r0 = #$0", "i"(i32 %x) ; error[unsupported]: `i` that is not a constant
  ret void
}

define void @vector(i32 %x) {
  call void asm sideeffect "v0 = $0", "v"(i32 %x) ; error[unsupported]: inline assembly with the constraint `v`
  ret void
}
