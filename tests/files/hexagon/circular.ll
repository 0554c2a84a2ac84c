; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; EXIT: 73
@ring = global [4 x i32] [i32 4, i32 9, i32 30, i32 200], align 16
@samples = global [4 x i16] [i16 1, i16 2, i16 3, i16 5], align 65536

; In a ring of three words, the store after the last word goes to the first.
; CHECK-LABEL: circular:
; CHECK: = memw({{r[0-9]+}}++#4:circ(m{{[01]}}))
; CHECK: memw({{r[0-9]+}}++I:circ(m{{[01]}})) =
define i32 @circular() noinline {
  %last = getelementptr i32, ptr @ring, i32 2
  %loaded = call { i32, ptr } @llvm.hexagon.L2.loadri.pci(ptr %last, i32 4, i32 12, ptr @ring)
  %thirty = extractvalue { i32, ptr } %loaded, 0
  %first = extractvalue { i32, ptr } %loaded, 1
  ; The modifier holds the length, 12, and from bit 17 on the step, one word.
  %second = call ptr @llvm.hexagon.S2.storeri.pcr(ptr %first, i32 131084, i32 %thirty, ptr @ring)
  %stored = load i32, ptr @ring
  %nine = load i32, ptr %second
  %sum = add i32 %thirty, %stored
  %all = add i32 %sum, %nine
  ret i32 %all
}

; The low 16 bits of the pointer are reversed, so 0x4000 addresses byte 2.
; CHECK-LABEL: bit_reversed:
; CHECK: = memh({{r[0-9]+}}++m{{[01]}}:brev)
define i32 @bit_reversed() noinline {
  %first = call { i32, ptr } @llvm.hexagon.L2.loadrh.pbr(ptr @samples, i32 16384)
  %pointer = extractvalue { i32, ptr } %first, 1
  %second = call { i32, ptr } @llvm.hexagon.L2.loadrh.pbr(ptr %pointer, i32 16384)
  %two = extractvalue { i32, ptr } %second, 0
  ret i32 %two
}

; The older intrinsics store what they load.
; CHECK-LABEL: older:
; CHECK: = memuh({{r[0-9]+}}++#2:circ(m{{[01]}}))
; CHECK: memh(
define i32 @older() noinline {
  %result = alloca i16
  %next = call ptr @llvm.hexagon.circ.lduh(ptr getelementptr (i16, ptr @samples, i32 1), ptr %result, i32 16777224, i32 2)
  %half = load i16, ptr %result
  %two = zext i16 %half to i32
  ret i32 %two
}

define i32 @main() {
  %a = call i32 @circular()
  %b = call i32 @bit_reversed()
  %c = call i32 @older()
  %sum = add i32 %a, %b
  %all = add i32 %sum, %c
  ret i32 %all
}
