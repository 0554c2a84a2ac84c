; test: compile --cpu hexagonv67
; EXIT: 47
$shared = comdat any
@shared = linkonce_odr hidden global { i8, i32, [3 x i16] } { i8 -1, i32 70000, [3 x i16] [i16 1, i16 0, i16 3] }, comdat
; CHECK: .section .data.shared,"awG",@progbits,shared,comdat
; CHECK-NEXT: .weak shared
; CHECK-NEXT: .hidden shared
; CHECK: .byte -1
; CHECK-NEXT: .zero 3
; CHECK-NEXT: .long 70000
; CHECK-NEXT: .short 1, 0, 3
@"odd name" = private constant [6 x i8] c"a\22\FF\0A\00\00"
; CHECK: ".Lodd name":
; CHECK-NEXT: .asciz "a\"\377\n"
@mask = global <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 1, i1 0, i1 0>
@odd_width = global i24 66051
; CHECK: .short 515
; CHECK-NEXT: .byte 1
@large = global [100000000 x i8] zeroinitializer
; CHECK: .bss
; CHECK: .zero 100000000
@relative = constant i32 sub (i32 ptrtoint (ptr @mask to i32), i32 ptrtoint (ptr @relative to i32))
@inside = alias i16, getelementptr (i8, ptr @shared, i32 8)
@0 = global ptr getelementptr (i8, ptr @"odd name", i32 1)
; Symbols may have the names of registers.
@r0 = global i32 1
@sp = global i32 34

define i32 @main() {
  %place = call ptr @llvm.load.relative.i32(ptr @relative, i32 0)
  %bits = load volatile i8, ptr %place
  %one = load volatile i16, ptr @inside
  %text = load volatile ptr, ptr @0
  %quote = load i8, ptr %text
  %also_one = load volatile i32, ptr @r0
  %also_quote = load volatile i32, ptr @sp
  %bytes = add i8 %bits, %quote
  %first = zext i8 %bytes to i32
  %second = zext i16 %one to i32
  %some = add i32 %first, %second
  %more = add i32 %some, %also_one
  %all = sub i32 %more, %also_quote
  ret i32 %all
}
