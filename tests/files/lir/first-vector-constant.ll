; The function's first vector comes from a scalar that turns out to be constant. Its lanes are 64 and 0.
; test: compile --target hexagon --cpu hexagonv67 -O0
; test: compile --target hexagon --cpu hexagonv67
; EXIT: 64
@pair = global <2 x i32> zeroinitializer

define void @fill(i64 %any) noinline {
  %zero = sub i64 %any, %any
  %bits = add i64 %zero, 64
  %lanes = bitcast i64 %bits to <2 x i32>
  store <2 x i32> %lanes, ptr @pair
  ret void
}

define i32 @main() {
  call void @fill(i64 5)
  %lanes = load <2 x i32>, ptr @pair
  %sum = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %lanes)
  ret i32 %sum
}
