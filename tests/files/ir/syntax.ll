; test: compile --snapshot --stop-after lower-invoke
; The rarer forms, read and printed again.
$group = comdat any
%"class.a b" = type <{ i8, i64 }>
@"quoted\22name" = linkonce_odr hidden thread_local(initialexec) unnamed_addr global i32 7, section ".x", comdat($group), align 8
@other = alias i8, getelementptr inbounds (i8, ptr @labels, i32 4)
@labels = internal constant [2 x ptr] [ptr blockaddress(@jumps, %"one way"), ptr null], !type !{i32 0, !"t"}
declare !dbg !2 fastcc signext i8 @variadic(ptr byval(%"class.a b") align 4, ...) nounwind

define void @jumps(ptr %0, i32) {
  indirectbr ptr %0, [label %"one way", label %3]
"one way":
  switch i32 %1, label %3 [
    i32 -1, label %3
  ], !prof !0
3:
  unreachable
}

define <2 x half> @values(<2 x half> %v, ptr %p, i200 %wide) {
  %a = fadd nnan ninf <2 x half> %v, <half 0xH3C00, half -2.5>
  %b = shufflevector <2 x half> %a, <2 x half> splat (half 1.0), <3 x i32> <i32 3, i32 poison, i32 0>
  %c = fcmp fast uge double 0x3FB999999999999A, 1.000000e+02
  %d = add nuw nsw i200 %wide, -2
  %e = insertvalue { i1, [2 x i8] } { i1 true, [2 x i8] c"\00z" }, i8 3, 1, 0
  %f = getelementptr inbounds nuw i32, ptr %p, <2 x i64> <i64 0, i64 1>
  %g = sub i32 ptrtoint (ptr @other to i32), trunc (i64 4294967297 to i32)
  ret <2 x half> %a
}

define void @memory(ptr addrspace(1) %p, ptr %q) {
  %slot = alloca i16, i32 3, align 16
  %old = cmpxchg weak volatile ptr addrspace(1) %p, i32 0, i32 1 syncscope("agent-one-as") acq_rel monotonic
  %max = atomicrmw umax ptr %q, i64 1 seq_cst, align 8
  store atomic i8 1, ptr %q release, align 1, !nontemporal !1
  fence syncscope("singlethread") acquire
  %r = notail call fastcc i8 (ptr, ...) @variadic(ptr %q, double 0.5) cold [ "ignore"(i32 1) ]
  %s = call i32 asm sideeffect "$0 = #1\0A", "=r,~{memory}"()
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 99}
!1 = !{i32 1}
!2 = distinct !DISubprogram(name: "variadic", flags: DIFlagPrototyped | DIFlagArtificial,
                            line: 3)
