; Fixed-point arithmetic, expanding loads and compressing stores, against the host's.
declare i32 @draw()
declare void @note(i32)
declare void @checkpoint(ptr)

@fixed = constant [12 x i8] c"fixed point\00"
@packed = constant [7 x i8] c"packed\00"

define void @note64(i64 %x) noinline {
  %low = trunc i64 %x to i32
  %shifted = lshr i64 %x, 32
  %high = trunc i64 %shifted to i32
  call void @note(i32 %low)
  call void @note(i32 %high)
  ret void
}

; The divisor is not zero, and only the quotients that saturate can overflow.
define void @fixed16(i16 %x, i16 %y) noinline {
  %divisor = or i16 %y, 1
  %small = lshr i16 %x, 15
  %smul = call i16 @llvm.smul.fix.i16(i16 %small, i16 %y, i32 15)
  %smul.wide = zext i16 %smul to i32
  call void @note(i32 %smul.wide)
  %umul = call i16 @llvm.umul.fix.i16(i16 %small, i16 %y, i32 15)
  %umul.wide = zext i16 %umul to i32
  call void @note(i32 %umul.wide)
  %smul.sat = call i16 @llvm.smul.fix.sat.i16(i16 %x, i16 %y, i32 15)
  %smul.sat.wide = zext i16 %smul.sat to i32
  call void @note(i32 %smul.sat.wide)
  %umul.sat = call i16 @llvm.umul.fix.sat.i16(i16 %x, i16 %y, i32 15)
  %umul.sat.wide = zext i16 %umul.sat to i32
  call void @note(i32 %umul.sat.wide)
  %udiv = call i16 @llvm.udiv.fix.i16(i16 %small, i16 %divisor, i32 15)
  %udiv.wide = zext i16 %udiv to i32
  call void @note(i32 %udiv.wide)
  %sdiv.sat = call i16 @llvm.sdiv.fix.sat.i16(i16 %x, i16 %divisor, i32 15)
  %sdiv.sat.wide = zext i16 %sdiv.sat to i32
  call void @note(i32 %sdiv.sat.wide)
  %udiv.sat = call i16 @llvm.udiv.fix.sat.i16(i16 %x, i16 %divisor, i32 15)
  %udiv.sat.wide = zext i16 %udiv.sat to i32
  call void @note(i32 %udiv.sat.wide)
  ret void
}

define void @fixed32(i32 %x, i32 %y) noinline {
  %divisor = or i32 %y, 1
  %small = lshr i32 %x, 17
  %smul = call i32 @llvm.smul.fix.i32(i32 %small, i32 %y, i32 16)
  call void @note(i32 %smul)
  %umul = call i32 @llvm.umul.fix.i32(i32 %small, i32 %y, i32 16)
  call void @note(i32 %umul)
  %smul.sat = call i32 @llvm.smul.fix.sat.i32(i32 %x, i32 %y, i32 16)
  call void @note(i32 %smul.sat)
  %umul.sat = call i32 @llvm.umul.fix.sat.i32(i32 %x, i32 %y, i32 16)
  call void @note(i32 %umul.sat)
  %sdiv = call i32 @llvm.sdiv.fix.i32(i32 %small, i32 %divisor, i32 16)
  call void @note(i32 %sdiv)
  %udiv = call i32 @llvm.udiv.fix.i32(i32 %small, i32 %divisor, i32 16)
  call void @note(i32 %udiv)
  %sdiv.sat = call i32 @llvm.sdiv.fix.sat.i32(i32 %x, i32 %divisor, i32 16)
  call void @note(i32 %sdiv.sat)
  %udiv.sat = call i32 @llvm.udiv.fix.sat.i32(i32 %x, i32 %divisor, i32 16)
  call void @note(i32 %udiv.sat)
  ret void
}

define void @fixed64(i64 %x, i64 %y) noinline {
  %divisor = or i64 %y, 1
  %small = lshr i64 %x, 32
  %smul = call i64 @llvm.smul.fix.i64(i64 %small, i64 %y, i32 31)
  call void @note64(i64 %smul)
  %umul = call i64 @llvm.umul.fix.i64(i64 %small, i64 %y, i32 31)
  call void @note64(i64 %umul)
  %smul.sat = call i64 @llvm.smul.fix.sat.i64(i64 %x, i64 %y, i32 31)
  call void @note64(i64 %smul.sat)
  %umul.sat = call i64 @llvm.umul.fix.sat.i64(i64 %x, i64 %y, i32 31)
  call void @note64(i64 %umul.sat)
  %sdiv = call i64 @llvm.sdiv.fix.i64(i64 %small, i64 %divisor, i32 31)
  call void @note64(i64 %sdiv)
  %udiv = call i64 @llvm.udiv.fix.i64(i64 %small, i64 %divisor, i32 31)
  call void @note64(i64 %udiv)
  %sdiv.sat = call i64 @llvm.sdiv.fix.sat.i64(i64 %x, i64 %divisor, i32 31)
  call void @note64(i64 %sdiv.sat)
  %udiv.sat = call i64 @llvm.udiv.fix.sat.i64(i64 %x, i64 %divisor, i32 31)
  call void @note64(i64 %udiv.sat)
  ret void
}

define void @compress_and_expand(<4 x i16> %lanes, i4 %bits) noinline {
  %buffer = alloca i64, align 8
  store i64 -1, ptr %buffer
  %mask = bitcast i4 %bits to <4 x i1>
  call void @llvm.masked.compressstore.v4i16(<4 x i16> %lanes, ptr align 8 %buffer, <4 x i1> %mask)
  %stored = load i64, ptr %buffer
  call void @note64(i64 %stored)
  %other = xor <4 x i1> %mask, <i1 1, i1 0, i1 1, i1 0>
  %expanded = call <4 x i16> @llvm.masked.expandload.v4i16(ptr %buffer, <4 x i1> %other, <4 x i16> %lanes)
  %loaded = bitcast <4 x i16> %expanded to i64
  call void @note64(i64 %loaded)
  ret void
}

define i64 @draw64() noinline {
  %low = call i32 @draw()
  %high = call i32 @draw()
  %pair.low = insertelement <2 x i32> poison, i32 %low, i32 0
  %pair = insertelement <2 x i32> %pair.low, i32 %high, i32 1
  %whole = bitcast <2 x i32> %pair to i64
  ret i64 %whole
}

define i32 @main() {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = call i64 @draw64()
  %y = call i64 @draw64()
  %x32 = trunc i64 %x to i32
  %y32 = trunc i64 %y to i32
  %x16 = trunc i64 %x to i16
  %y16 = trunc i64 %y to i16
  call void @fixed16(i16 %x16, i16 %y16)
  call void @fixed32(i32 %x32, i32 %y32)
  call void @fixed64(i64 %x, i64 %y)
  call void @checkpoint(ptr @fixed)
  %lanes = bitcast i64 %x to <4 x i16>
  %bits = trunc i32 %trip to i4
  call void @compress_and_expand(<4 x i16> %lanes, i4 %bits)
  call void @checkpoint(ptr @packed)
  %next = add i32 %trip, 1
  %more = icmp ult i32 %next, 200
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
