; test: compile --cpu hexagonv60
; test: compile --cpu hexagonv81
@table = external global [64 x i32]

; CHECK-LABEL: offset:
; CHECK: r0 = memh(r0+#-6)
define i32 @offset(ptr %p) {
  %at = getelementptr i16, ptr %p, i32 -3
  %v = load i16, ptr %at
  %r = sext i16 %v to i32
  ret i32 %r
}

; CHECK-LABEL: indexed:
; CHECK: r1:0 = memd(r0+r1<<#3)
define i64 @indexed(ptr %p, i32 %i) {
  %at = getelementptr i64, ptr %p, i32 %i
  %v = load i64, ptr %at
  ret i64 %v
}

; CHECK-LABEL: scaled:
; CHECK: r0 = memw(r0<<#2+##table)
define i32 @scaled(i32 %i) {
  %at = getelementptr i32, ptr @table, i32 %i
  %v = load i32, ptr %at
  ret i32 %v
}

; CHECK-LABEL: absolute:
; CHECK: memw(##table+8) = r0
define void @absolute(i32 %x) {
  store i32 %x, ptr getelementptr (i32, ptr @table, i32 2)
  ret void
}

; CHECK-LABEL: constant:
; CHECK: memb(r0+#3) = #-56
define void @constant(ptr %p) {
  %at = getelementptr i8, ptr %p, i32 3
  store i8 200, ptr %at
  ret void
}

; CHECK-LABEL: upper_half:
; CHECK: memh(r0+#0) = r1.h
define void @upper_half(ptr %p, i32 %x) {
  %high = lshr i32 %x, 16
  %half = trunc i32 %high to i16
  store i16 %half, ptr %p
  ret void
}
