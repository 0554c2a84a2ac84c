; test: compile --cpu hexagonv67
; Splitting `%parts` gives `%whole` small accesses. Its own long copy must be split before it can leave the stack.
; EXIT: 7
@out = global [5 x i64] zeroinitializer

define i32 @main() {
  %parts = alloca [2 x i64]
  %whole = alloca [5 x i64]
  store i64 3, ptr %parts
  %second = getelementptr i64, ptr %parts, i32 1
  store i64 7, ptr %second
  call void @llvm.memcpy.p0.p0.i32(ptr align 8 %whole, ptr align 8 %parts, i32 16, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr align 8 @out, ptr align 8 %whole, i32 40, i1 false)
  %copied = load volatile i32, ptr getelementptr (i64, ptr @out, i32 1)
  ret i32 %copied
}

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
