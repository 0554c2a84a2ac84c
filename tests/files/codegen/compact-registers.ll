; test: compile
; IMPROVES: compact-registers words
declare void @pause()

; The registers that the first half had to save serve the second half too, where they allow duplexes.
; REMARK: live intervals are in registers that short encodings can name
define void @f(ptr %p) {
  %v0 = load volatile i32, ptr %p
  %v1 = load volatile i32, ptr %p
  %v2 = load volatile i32, ptr %p
  %v3 = load volatile i32, ptr %p
  %v4 = load volatile i32, ptr %p
  %v5 = load volatile i32, ptr %p
  call void @pause()
  store volatile i32 %v0, ptr %p
  store volatile i32 %v1, ptr %p
  store volatile i32 %v2, ptr %p
  store volatile i32 %v3, ptr %p
  store volatile i32 %v4, ptr %p
  store volatile i32 %v5, ptr %p
  %at0 = getelementptr i32, ptr %p, i32 0
  %w0 = load i32, ptr %at0
  %at1 = getelementptr i32, ptr %p, i32 1
  %w1 = load i32, ptr %at1
  %at2 = getelementptr i32, ptr %p, i32 2
  %w2 = load i32, ptr %at2
  %at3 = getelementptr i32, ptr %p, i32 3
  %w3 = load i32, ptr %at3
  %at4 = getelementptr i32, ptr %p, i32 4
  %w4 = load i32, ptr %at4
  %at5 = getelementptr i32, ptr %p, i32 5
  %w5 = load i32, ptr %at5
  %at6 = getelementptr i32, ptr %p, i32 6
  %w6 = load i32, ptr %at6
  %at7 = getelementptr i32, ptr %p, i32 7
  %w7 = load i32, ptr %at7
  %at8 = getelementptr i32, ptr %p, i32 8
  %w8 = load i32, ptr %at8
  %at9 = getelementptr i32, ptr %p, i32 9
  %w9 = load i32, ptr %at9
  %at10 = getelementptr i32, ptr %p, i32 10
  %w10 = load i32, ptr %at10
  %at11 = getelementptr i32, ptr %p, i32 11
  %w11 = load i32, ptr %at11
  %at12 = getelementptr i32, ptr %p, i32 12
  %w12 = load i32, ptr %at12
  %at13 = getelementptr i32, ptr %p, i32 13
  %w13 = load i32, ptr %at13
  fence syncscope("singlethread") seq_cst
  store volatile i32 %w0, ptr %p
  store volatile i32 %w1, ptr %p
  store volatile i32 %w2, ptr %p
  store volatile i32 %w3, ptr %p
  store volatile i32 %w4, ptr %p
  store volatile i32 %w5, ptr %p
  store volatile i32 %w6, ptr %p
  store volatile i32 %w7, ptr %p
  store volatile i32 %w8, ptr %p
  store volatile i32 %w9, ptr %p
  store volatile i32 %w10, ptr %p
  store volatile i32 %w11, ptr %p
  store volatile i32 %w12, ptr %p
  store volatile i32 %w13, ptr %p
  ret void
}
