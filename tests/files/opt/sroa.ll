; test: compile --stop-after dce
; IMPROVES: sroa instructions
define i32 @through_a_pointer(i32 %x) noinline optnone { ; note[optnone]: ignored
  %value = alloca i32 ; REMARK: done sroa: `%value` lives in a register
  %pointer = alloca ptr
  store ptr %value, ptr %pointer
  %p = load ptr, ptr %pointer
  store i32 %x, ptr %p
  %y = load i32, ptr %value
  ret i32 %y
}
; CHECK-LABEL: @through_a_pointer
; CHECK-NOT: alloca
; CHECK: ret i32 %x

define float @copied(ptr %from) {
  %point = alloca { i32, float, i32 } ; REMARK: split `%point` into 3 values
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %point, ptr align 4 %from, i32 12, i1 false)
  %field = getelementptr i8, ptr %point, i32 4
  %y = load float, ptr %field
  ret float %y
}
; CHECK-LABEL: @copied
; CHECK: [[AT:%[a-z0-9.]+]] = getelementptr i8, ptr %from, i32 4
; CHECK-NEXT: load float, ptr [[AT]], align 4
; CHECK-NEXT: ret float

define i32 @overlapping() {
  %union = alloca i32
  call void @llvm.memset.p0.i32(ptr %union, i8 1, i32 4, i1 false)
  %second = getelementptr i8, ptr %union, i32 1
  store i8 -1, ptr %second
  %all = load i32, ptr %union
  ret i32 %all
}
; CHECK-LABEL: @overlapping
; CHECK: ret i32 16908033

define i32 @indexed(i32 %i) {
  %table = alloca [4 x i32] ; REMARK: it is indexed by a variable here
  %at = getelementptr [4 x i32], ptr %table, i32 0, i32 %i
  %x = load i32, ptr %at
  ret i32 %x
}

define void @watched() {
  %flag = alloca i32 ; REMARK: missed sroa: `%flag` stays on the stack
  store volatile i32 1, ptr %flag
  ret void
}
; CHECK: store volatile i32 1, ptr %flag

define void @passing_through(ptr %from, ptr %to) {
  %copy = alloca [80 x i8] ; REMARK: this covers too many bytes
  call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr %from, i32 80, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %copy, i32 80, i1 false)
  ret void
}
