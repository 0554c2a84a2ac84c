; title: Share constant extenders
; look: Each access to `meter` would carry its 32-bit address in an extra word. One register holds it for all of them.
; pass: hexagon-cext-opt
; view: passes
target triple = "hexagon"

@meter = global { i32, i32, i32, i16 } zeroinitializer

define void @record(i32 %sample) {
  %count = load i32, ptr @meter
  %more = add i32 %count, 1000
  store i32 %more, ptr @meter
  %peak = load i32, ptr getelementptr (i8, ptr @meter, i32 4)
  %higher = call i32 @llvm.smax.i32(i32 %peak, i32 %sample)
  store i32 %higher, ptr getelementptr (i8, ptr @meter, i32 4)
  store i32 %sample, ptr getelementptr (i8, ptr @meter, i32 8)
  %short = trunc i32 %count to i16
  store i16 %short, ptr getelementptr (i8, ptr @meter, i32 12)
  ret void
}

declare i32 @llvm.smax.i32(i32, i32)
