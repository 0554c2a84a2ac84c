; test: compile --cpu hexagonv67
; test: compile --cpu hexagonv67 -O0
; EXIT: 0
; REMARK-NOT: lane by lane
target triple = "hexagon"

; Arithmetic on 64-bit products stays in vector registers. Each lane must equal the same arithmetic on scalars.

; CHECK-LABEL: high:
; CHECK: vmpyo(
; CHECK-NOT: memw
; CHECK: jumpr r31
define <32 x i32> @high(<32 x i32> %a, <32 x i32> %b) noinline #0 {
  %a.s = sext <32 x i32> %a to <32 x i64>
  %b.s = sext <32 x i32> %b to <32 x i64>
  %p = mul <32 x i64> %a.s, %b.s
  %s = lshr <32 x i64> %p, splat (i64 32)
  %r = trunc <32 x i64> %s to <32 x i32>
  ret <32 x i32> %r
}

define i32 @high_lane(i32 %a, i32 %b) noinline #0 {
  %a.s = sext i32 %a to i64
  %b.s = sext i32 %b to i64
  %p = mul i64 %a.s, %b.s
  %s = lshr i64 %p, 32
  %r = trunc i64 %s to i32
  ret i32 %r
}

; CHECK-LABEL: rounded:
; CHECK: vmpyo(
; CHECK-NOT: memw
; CHECK: jumpr r31
define <32 x i32> @rounded(<32 x i32> %a, <32 x i32> %b) noinline #0 {
  %a.s = sext <32 x i32> %a to <32 x i64>
  %b.s = sext <32 x i32> %b to <32 x i64>
  %p = mul <32 x i64> %a.s, %b.s
  %q = add <32 x i64> %p, splat (i64 1073741824)
  %s = lshr <32 x i64> %q, splat (i64 31)
  %r = trunc <32 x i64> %s to <32 x i32>
  ret <32 x i32> %r
}

define i32 @rounded_lane(i32 %a, i32 %b) noinline #0 {
  %a.s = sext i32 %a to i64
  %b.s = sext i32 %b to i64
  %p = mul i64 %a.s, %b.s
  %q = add i64 %p, 1073741824
  %s = lshr i64 %q, 31
  %r = trunc i64 %s to i32
  ret i32 %r
}

; CHECK-LABEL: unsigned:
; CHECK: vmpyo(
; CHECK-NOT: memw
; CHECK: jumpr r31
define <32 x i32> @unsigned(<32 x i32> %a, <32 x i32> %b) noinline #0 {
  %a.u = zext <32 x i32> %a to <32 x i64>
  %p = mul <32 x i64> %a.u, splat (i64 3435973837)
  %s = lshr <32 x i64> %p, splat (i64 35)
  %r = trunc <32 x i64> %s to <32 x i32>
  ret <32 x i32> %r
}

define i32 @unsigned_lane(i32 %a, i32 %b) noinline #0 {
  %a.u = zext i32 %a to i64
  %p = mul i64 %a.u, 3435973837
  %s = lshr i64 %p, 35
  %r = trunc i64 %s to i32
  ret i32 %r
}

; CHECK-LABEL: difference:
; CHECK: vmpyo(
; CHECK-NOT: memw
; CHECK: jumpr r31
define <32 x i32> @difference(<32 x i32> %a, <32 x i32> %b) noinline #0 {
  %a.s = sext <32 x i32> %a to <32 x i64>
  %a.u = zext <32 x i32> %a to <32 x i64>
  %b.s = sext <32 x i32> %b to <32 x i64>
  %p = mul <32 x i64> %a.s, %b.s
  %q = mul <32 x i64> %b.s, splat (i64 -1518500250)
  %d = sub <32 x i64> %p, %q
  %e = add <32 x i64> %d, %a.u
  %s = ashr <32 x i64> %e, splat (i64 40)
  %r = trunc <32 x i64> %s to <32 x i32>
  ret <32 x i32> %r
}

define i32 @difference_lane(i32 %a, i32 %b) noinline #0 {
  %a.s = sext i32 %a to i64
  %a.u = zext i32 %a to i64
  %b.s = sext i32 %b to i64
  %p = mul i64 %a.s, %b.s
  %q = mul i64 %b.s, -1518500250
  %d = sub i64 %p, %q
  %e = add i64 %d, %a.u
  %s = ashr i64 %e, 40
  %r = trunc i64 %s to i32
  ret i32 %r
}

; CHECK-LABEL: clamped:
; CHECK: vmux(
; CHECK-NOT: memw
; CHECK: jumpr r31
define <32 x i32> @clamped(<32 x i32> %a, <32 x i32> %b) noinline #0 {
  %a.s = sext <32 x i32> %a to <32 x i64>
  %b.s = sext <32 x i32> %b to <32 x i64>
  %p = mul <32 x i64> %a.s, %b.s
  %s = ashr <32 x i64> %p, splat (i64 28)
  %below = call <32 x i64> @llvm.smin.v32i64(<32 x i64> %s, <32 x i64> splat (i64 2147483647))
  %within = call <32 x i64> @llvm.smax.v32i64(<32 x i64> %below, <32 x i64> splat (i64 -2147483648))
  %r = trunc <32 x i64> %within to <32 x i32>
  ret <32 x i32> %r
}

define i32 @clamped_lane(i32 %a, i32 %b) noinline #0 {
  %a.s = sext i32 %a to i64
  %b.s = sext i32 %b to i64
  %p = mul i64 %a.s, %b.s
  %s = ashr i64 %p, 28
  %below = call i64 @llvm.smin.i64(i64 %s, i64 2147483647)
  %within = call i64 @llvm.smax.i64(i64 %below, i64 -2147483648)
  %r = trunc i64 %within to i32
  ret i32 %r
}

define i32 @differences(ptr %on_vectors, ptr %on_scalars) noinline #0 {
entry:
  br label %loop
loop:
  %a = phi i32 [ -2147483648, %entry ], [ %b, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wrong = phi i32 [ 0, %entry ], [ %all, %loop ]
  %scaled = mul i32 %a, 1664525
  %b = add i32 %scaled, 1013904223
  %x = call <32 x i32> @llvm.hexagon.V6.lvsplatw.128B(i32 %a)
  %y = call <32 x i32> @llvm.hexagon.V6.lvsplatw.128B(i32 %b)
  %vector = call <32 x i32> %on_vectors(<32 x i32> %x, <32 x i32> %y)
  %lane = extractelement <32 x i32> %vector, i32 7
  %scalar = call i32 %on_scalars(i32 %a, i32 %b)
  %differs = icmp ne i32 %lane, %scalar
  %bit = zext i1 %differs to i32
  %all = or i32 %wrong, %bit
  %next = add i32 %count, 1
  %done = icmp eq i32 %next, 200
  br i1 %done, label %end, label %loop
end:
  ret i32 %all
}

define i32 @main() {
  %high = call i32 @differences(ptr @high, ptr @high_lane)
  %rounded = call i32 @differences(ptr @rounded, ptr @rounded_lane)
  %unsigned = call i32 @differences(ptr @unsigned, ptr @unsigned_lane)
  %difference = call i32 @differences(ptr @difference, ptr @difference_lane)
  %clamped = call i32 @differences(ptr @clamped, ptr @clamped_lane)
  %two = add i32 %high, %rounded
  %three = add i32 %two, %unsigned
  %four = add i32 %three, %difference
  %all = add i32 %four, %clamped
  ret i32 %all
}

attributes #0 = { nounwind "target-features"="+hvx,+hvx-length128b" }
