; Conversions of floats that saturate, against the host's.
declare i32 @draw()
declare void @note(i32)
declare void @checkpoint(ptr)

@name = constant [6 x i8] c"casts\00"

define void @casts(float %x, double %y) noinline {
  %s32 = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  call void @note(i32 %s32)
  %u32 = call i32 @llvm.fptoui.sat.i32.f64(double %y)
  call void @note(i32 %u32)
  %s16 = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  %s16.wide = sext i16 %s16 to i32
  call void @note(i32 %s16.wide)
  %s24 = call i24 @llvm.fptosi.sat.i24.f64(double %y)
  %s24.wide = zext i24 %s24 to i32
  call void @note(i32 %s24.wide)
  %u8 = call i8 @llvm.fptoui.sat.i8.f32(float %x)
  %u8.wide = zext i8 %u8 to i32
  call void @note(i32 %u8.wide)
  ret void
}

define void @constants() noinline {
  %large = call i32 @llvm.fptosi.sat.i32.f32(float 1.0e10)
  call void @note(i32 %large)
  %small = call i32 @llvm.fptosi.sat.i32.f64(double -1.0e10)
  call void @note(i32 %small)
  %unsigned = call i32 @llvm.fptoui.sat.i32.f64(double 5.0e9)
  call void @note(i32 %unsigned)
  %negative = call i32 @llvm.fptoui.sat.i32.f32(float -3.0)
  call void @note(i32 %negative)
  %nan = call i32 @llvm.fptosi.sat.i32.f32(float 0x7FF8000000000000)
  call void @note(i32 %nan)
  ret void
}

; Random bits give NaNs and huge values, and scaled integers give those near the limits.
define i32 @main() {
entry:
  call void @constants()
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %bits = call i32 @draw()
  %any = bitcast i32 %bits to float
  %any.wide = fpext float %any to double
  call void @casts(float %any, double %any.wide)
  %count = and i32 %round, 31
  %integer = ashr i32 %bits, %count
  %whole = sitofp i32 %integer to double
  %scaled = fmul double %whole, 2.25
  %scaled.narrow = fptrunc double %scaled to float
  call void @casts(float %scaled.narrow, double %scaled)
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, 400
  br i1 %again, label %loop, label %done
done:
  call void @checkpoint(ptr @name)
  ret i32 0
}
