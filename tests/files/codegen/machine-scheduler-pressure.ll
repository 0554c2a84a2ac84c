; test: compile --target arm --cpu cortex-a15 --prefix A15
; test: compile --target arm --cpu cortex-m4
; All the products come first and all the sums last. In that order they would not fit the registers.
; REMARK: done machine-scheduler: reordered {{\d+}} instructions, so that they need fewer registers
; CHECK-LABEL: filter:
; CHECK-NOT: [sp
; The loads still start early enough to overlap the products before them.
; A15-REMARK-NOT: waits 2 cycles for {{.*}} the latency from `ldr`
define i32 @filter(ptr %samples) {
  %s0 = getelementptr i32, ptr %samples, i32 0
  %x0 = load i32, ptr %s0
  %m0 = mul i32 %x0, %x0
  %p0 = ashr i32 %m0, 15
  %s1 = getelementptr i32, ptr %samples, i32 3
  %x1 = load i32, ptr %s1
  %m1 = mul i32 %x1, %x1
  %p1 = ashr i32 %m1, 15
  %s2 = getelementptr i32, ptr %samples, i32 6
  %x2 = load i32, ptr %s2
  %m2 = mul i32 %x2, %x2
  %p2 = ashr i32 %m2, 15
  %s3 = getelementptr i32, ptr %samples, i32 9
  %x3 = load i32, ptr %s3
  %m3 = mul i32 %x3, %x3
  %p3 = ashr i32 %m3, 15
  %s4 = getelementptr i32, ptr %samples, i32 12
  %x4 = load i32, ptr %s4
  %m4 = mul i32 %x4, %x4
  %p4 = ashr i32 %m4, 15
  %s5 = getelementptr i32, ptr %samples, i32 15
  %x5 = load i32, ptr %s5
  %m5 = mul i32 %x5, %x5
  %p5 = ashr i32 %m5, 15
  %s6 = getelementptr i32, ptr %samples, i32 18
  %x6 = load i32, ptr %s6
  %m6 = mul i32 %x6, %x6
  %p6 = ashr i32 %m6, 15
  %s7 = getelementptr i32, ptr %samples, i32 21
  %x7 = load i32, ptr %s7
  %m7 = mul i32 %x7, %x7
  %p7 = ashr i32 %m7, 15
  %s8 = getelementptr i32, ptr %samples, i32 24
  %x8 = load i32, ptr %s8
  %m8 = mul i32 %x8, %x8
  %p8 = ashr i32 %m8, 15
  %s9 = getelementptr i32, ptr %samples, i32 27
  %x9 = load i32, ptr %s9
  %m9 = mul i32 %x9, %x9
  %p9 = ashr i32 %m9, 15
  %s10 = getelementptr i32, ptr %samples, i32 30
  %x10 = load i32, ptr %s10
  %m10 = mul i32 %x10, %x10
  %p10 = ashr i32 %m10, 15
  %s11 = getelementptr i32, ptr %samples, i32 33
  %x11 = load i32, ptr %s11
  %m11 = mul i32 %x11, %x11
  %p11 = ashr i32 %m11, 15
  %s12 = getelementptr i32, ptr %samples, i32 36
  %x12 = load i32, ptr %s12
  %m12 = mul i32 %x12, %x12
  %p12 = ashr i32 %m12, 15
  %s13 = getelementptr i32, ptr %samples, i32 39
  %x13 = load i32, ptr %s13
  %m13 = mul i32 %x13, %x13
  %p13 = ashr i32 %m13, 15
  %sum1 = add i32 %p0, %p1
  %sum2 = add i32 %sum1, %p2
  %sum3 = add i32 %sum2, %p3
  %sum4 = add i32 %sum3, %p4
  %sum5 = add i32 %sum4, %p5
  %sum6 = add i32 %sum5, %p6
  %sum7 = add i32 %sum6, %p7
  %sum8 = add i32 %sum7, %p8
  %sum9 = add i32 %sum8, %p9
  %sum10 = add i32 %sum9, %p10
  %sum11 = add i32 %sum10, %p11
  %sum12 = add i32 %sum11, %p12
  %sum13 = add i32 %sum12, %p13
  ret i32 %sum13
}
