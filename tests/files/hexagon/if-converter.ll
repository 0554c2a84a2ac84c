; test: compile
; IMPROVES: if-converter packets

; CHECK-LABEL: store_either:
; CHECK-DAG: if (p0.new) memw(r0+#0) = r2
; CHECK-DAG: if (!p0.new) memh(r1+#0) = r2
; CHECK-NOT: jump:
; REMARK: done if-converter:
define void @store_either(ptr %word, ptr %half, i32 %x) {
entry:
  %big = icmp sgt i32 %x, 300
  br i1 %big, label %wide, label %narrow
wide:
  store i32 %x, ptr %word
  br label %done
narrow:
  %low = trunc i32 %x to i16
  store i16 %low, ptr %half
  br label %done
done:
  ret void
}
