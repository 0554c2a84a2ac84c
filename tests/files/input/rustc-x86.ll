; test: compile --target hexagon
source_filename = "pair.5f3a-cgu.0"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu" ; note[other-machine]: replaces the triple `x86_64-unknown-linux-gnu` and the CPU `x86-64`

; The field after a pointer stays where the old machine has it.
define noundef i32 @count(ptr noalias noundef readonly align 8 captures(none) dereferenceable(16) %pair) unnamed_addr #0 {
start:
  %field = getelementptr inbounds { ptr, i32 }, ptr %pair, i64 0, i32 1
  %_0 = load i32, ptr %field, align 8, !noundef !0
  ret i32 %_0
}
; CHECK: r0 = memw(r0+#8)

attributes #0 = { nounwind nonlazybind memory(argmem: read) uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
!0 = !{}
