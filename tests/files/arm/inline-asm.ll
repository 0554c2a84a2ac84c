; test: compile -O0
; test: compile
; EXIT: 66
target triple = "armv7a-unknown-linux-gnueabihf"

@word = global i32 9

; CHECK-LABEL: constants:
; CHECK: @ #5 5 -5 -6 22136 word+4
define void @constants() {
  call void asm sideeffect "@ $0 ${0:c} ${0:n} ${0:B} ${1:L} ${2:c}", "I,i,i"(i32 5, i32 305419896, ptr getelementptr (i8, ptr @word, i32 4))
  ret void
}

; CHECK-LABEL: registers:
; CHECK: @ r2 r2 r3 r3 {r2, r3} [r0] d1[1] d4
define void @registers(i64 %pair, ptr %p, float %single, double %double) {
  call void asm sideeffect "@ $0 ${0:Q} ${0:R} ${0:H} ${0:M} ${1:a} ${2:y} ${3:P}", "{r2},{r0},{s3},{d4}"(i64 %pair, ptr %p, float %single, double %double)
  ret void
}

; 257 is no modified immediate, so the other alternative is taken.
; CHECK-LABEL: alternatives:
; CHECK: add r{{[0-9]+}}, r{{[0-9]+}}, #256
; CHECK: sub r{{[0-9]+}}, r{{[0-9]+}}, r{{[0-9]+}}
define i32 @alternatives(i32 %x) noinline {
  %a = call i32 asm "add $0, $1, $2", "=r,r,rI"(i32 %x, i32 256)
  %b = call i32 asm "sub $0, $1, $2", "=^Te,^To,rI"(i32 %a, i32 257)
  ret i32 %b
}

; A `double` in core registers, and an `i64` in a `d` register.
define i32 @other_register_files(double %x, i64 %y) noinline {
  %negated = call double asm "eor ${0:R}, ${0:R}, #0x80000000", "=r,0"(double %x)
  %bits = call i64 asm "vabs.f64 $0, $1", "=w,x"(i64 %y)
  %a = fptosi double %negated to i32
  %b = trunc i64 %bits to i32
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @alternatives(i32 11)
  %b = call i32 @other_register_files(double -40.0, i64 7)
  %c = call i32 asm "ldr $0, $1", "=r,*^Uv"(ptr elementtype(i32) @word)
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  ret i32 %r
}
