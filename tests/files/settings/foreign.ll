; The features of a machine that is replaced mean nothing, and get no warning.
; test: compile --target hexagon
; test: compile --target arm
target triple = "x86_64-pc-windows-msvc" ; note[other-machine]: replaces the triple

; CHECK-LABEL: same:
define i32 @same(i32 %x) "target-cpu"="skylake" "target-features"="+avx2,+soft-float" {
  ret i32 %x
}
