; test: compile --target hexagon
; test: compile --target arm
; test: compile --target arm --function-sections --data-sections --prefix APART
$inline = comdat any
$kept = comdat nodeduplicate

; APART-CHECK: .section .text.code,"ax"
; CHECK: {{^}}code:
define void @code() nounwind {
  ret void
}

; CHECK: .section .text.construct,"axG",{{.}}progbits,inline,comdat
define internal void @construct() nounwind comdat($inline) {
  ret void
}

; APART-CHECK: .section .data.plain,"aw"
@plain = global i32 1
; CHECK: .comm pool,64,8
@pool = common global [16 x i32] zeroinitializer, align 8
; A constant stays read-only in a section that the input names, also beside a variable.
; CHECK: .section .settings,"a",{{.}}progbits{{$}}
@version = constant i32 3, section ".settings"
; CHECK: .section .settings,"aw",{{.}}progbits,unique,
@volume = global i32 0, section ".settings"
; CHECK: .section .fast_zeros,"aw",{{.}}nobits
@samples = global [4 x i32] zeroinitializer #0
; CHECK: .section .fast_data,"aw",{{.}}progbits
@gain = global i32 5 #0
; CHECK: .section .data.plugin,"awR"
@plugin = internal global i32 5
; Without position independence, the linker knows every address.
; CHECK: .section .rodata{{(.handlers)?}},"a"
@handlers = constant [1 x ptr] [ptr @code]
; CHECK: .section .data.kept,"awG",{{.}}progbits,kept{{$}}
@kept = global i32 1, comdat
@inline = linkonce_odr global i32 0, comdat
; CHECK: .hidden near
@near = external hidden global i32
; CHECK: .section .init_array.00200,"awG",{{.}}init_array,inline,comdat
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @construct, ptr @inline }]
@llvm.used = appending global [1 x ptr] [ptr @plugin], section "llvm.metadata"

attributes #0 = { "bss-section"=".fast_zeros" "data-section"=".fast_data" }
