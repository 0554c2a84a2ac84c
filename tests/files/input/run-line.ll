; test: compile
; TARGET: hexagon hexagonv62
; RUN: llc -mtriple=x86_64 < %s | FileCheck %s --check-prefix=X64
; RUN: llc -march=hexagon -mcpu=hexagonv62 < %s | FileCheck %s
define i32 @sum(i32 %a, i32 %b) {
  %s = add i32 %a, %b
  ret i32 %s
}
; CHECK: r0 = add(r{{[01]}},r{{[01]}})
