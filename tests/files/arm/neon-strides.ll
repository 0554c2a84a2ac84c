; test: compile
; IMPROVES: neon-strides instructions
target triple = "armv7a-unknown-linux-gnueabihf"

; No multiple of the stride is computed.
; CHECK-LABEL: variable:
; CHECK-NEXT: vst1.8 {d0, d1}, [r0], r1
; CHECK-NEXT: vst1.8 {d0, d1}, [r0], r1
; CHECK-NEXT: vst1.8 {d0, d1}, [r0], r1
; CHECK-NEXT: vst1.8 {d0, d1}, [r0]
define void @variable(ptr %p, i32 %stride, <16 x i8> %row) #0 {
  store <16 x i8> %row, ptr %p, align 1
  %p1 = getelementptr i8, ptr %p, i32 %stride
  store <16 x i8> %row, ptr %p1, align 1 ; REMARK: done neon-strides: this address now follows from an earlier one
  %twice = shl i32 %stride, 1
  %p2 = getelementptr i8, ptr %p, i32 %twice
  store <16 x i8> %row, ptr %p2, align 1
  %thrice = mul i32 %stride, 3
  %p3 = getelementptr i8, ptr %p, i32 %thrice
  store <16 x i8> %row, ptr %p3, align 1
  ret void
}

; CHECK-LABEL: constant:
; CHECK-NEXT: mov r1, #40
; CHECK-NEXT: vst1.8 {d0, d1}, [r0], r1
; CHECK-NEXT: vst1.8 {d0, d1}, [r0], r1
; CHECK-NEXT: vst1.8 {d0, d1}, [r0], r1
; CHECK-NEXT: vst1.8 {d0, d1}, [r0]
define void @constant(ptr %p, <16 x i8> %row) #0 {
  store <16 x i8> %row, ptr %p, align 1
  %p1 = getelementptr i8, ptr %p, i32 40
  store <16 x i8> %row, ptr %p1, align 1
  %p2 = getelementptr i8, ptr %p, i32 80
  store <16 x i8> %row, ptr %p2, align 1
  %p3 = getelementptr i8, ptr %p, i32 120
  store <16 x i8> %row, ptr %p3, align 1
  ret void
}

; The two registers are put side by side once.
; CHECK-LABEL: lanes:
; CHECK-NEXT: vmov
; CHECK-NEXT: vmov
; CHECK-NEXT: vst2.8 {[[FIRST:d[0-9]+]][0], {{d[0-9]+}}[0]}, [r0], r1
; CHECK-NEXT: vst2.8 {[[FIRST]][1], {{d[0-9]+}}[1]}, [r0], r1
; CHECK-NEXT: vst2.8 {[[FIRST]][2], {{d[0-9]+}}[2]}, [r0]
define void @lanes(ptr %p, i32 %stride, <8 x i8> %a, <8 x i8> %b) #0 {
  call void @llvm.arm.neon.vst2lane.p0.v8i8(ptr %p, <8 x i8> %b, <8 x i8> %a, i32 0, i32 1)
  %p1 = getelementptr i8, ptr %p, i32 %stride
  call void @llvm.arm.neon.vst2lane.p0.v8i8(ptr %p1, <8 x i8> %b, <8 x i8> %a, i32 1, i32 1)
  ; ^ REMARK: done machine-cse
  %p2 = getelementptr i8, ptr %p1, i32 %stride
  call void @llvm.arm.neon.vst2lane.p0.v8i8(ptr %p2, <8 x i8> %b, <8 x i8> %a, i32 2, i32 1)
  ret void
}

attributes #0 = { nounwind "target-features"="+neon" }
