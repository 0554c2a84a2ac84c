; test: compile --target arm
; IMPROVES: arm-ldst-opt instructions
; EXIT: 21

; CHECK-LABEL: three:
; CHECK-NEXT: stm r0, {r1, r2, r3}
define void @three(ptr %p, i32 %a, i32 %b, i32 %c) noinline {
  %second = getelementptr i32, ptr %p, i32 1
  %third = getelementptr i32, ptr %p, i32 2
  store i32 %a, ptr %p ; REMARK: done arm-ldst-opt: {{.*}}3 stores are merged into one `stm`
  store i32 %b, ptr %second
  store i32 %c, ptr %third
  ret void
}

; CHECK-LABEL: put_wide:
; CHECK-NEXT: strd r2, r3, [r0, #16]
define void @put_wide(ptr %p, i64 %x) noinline {
  %at = getelementptr i64, ptr %p, i32 2
  store i64 %x, ptr %at
  ret void
}

; CHECK-LABEL: get_wide:
; CHECK: ldrd r2, r3, [r0, #16]
define i32 @get_wide(ptr %p) noinline {
  %at = getelementptr i64, ptr %p, i32 2
  %x = load i64, ptr %at
  %r = tail call i32 @halves(ptr %p, i64 %x)
  ret i32 %r
}

; CHECK-LABEL: get_three:
; CHECK: ldm r0, {r1, r2, r3}
define i32 @get_three(ptr %p) noinline {
  %second = getelementptr i32, ptr %p, i32 1
  %third = getelementptr i32, ptr %p, i32 2
  %a = load i32, ptr %p
  %b = load i32, ptr %second
  %c = load i32, ptr %third
  %r = tail call i32 @sum(ptr %p, i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define void @backwards(ptr %p, i32 %a, i32 %b) noinline {
  %second = getelementptr i32, ptr %p, i32 1
  store i32 %b, ptr %p ; REMARK: missed arm-ldst-opt: {{.*}}registers must rise with the addresses
  store i32 %a, ptr %second
  ret void
}

define void @packed(ptr %p, i64 %x) noinline {
  store i64 %x, ptr %p, align 1 ; REMARK: missed arm-ldst-opt: {{.*}}they may not be aligned to 4 bytes
  ret void
}

define void @device(ptr %p, i32 %a, i32 %b) noinline {
  %second = getelementptr i32, ptr %p, i32 1
  store volatile i32 %a, ptr %p
  ; REMARK: missed merge-accesses: {{.*}}volatile
  store volatile i32 %b, ptr %second
  ret void
}

define i32 @halves(ptr %p, i64 %x) noinline {
  %upper = lshr i64 %x, 32
  %both = sub i64 %x, %upper
  %r = trunc i64 %both to i32
  ret i32 %r
}

define i32 @sum(ptr %p, i32 %a, i32 %b, i32 %c) noinline {
  %ab = mul i32 %a, %b
  %r = sub i32 %ab, %c
  ret i32 %r
}

define i32 @main() {
  %p = alloca [3 x i64]
  call void @three(ptr %p, i32 4, i32 5, i32 6)
  call void @put_wide(ptr %p, i64 8589934601)
  %a = call i32 @get_three(ptr %p)
  %b = call i32 @get_wide(ptr %p)
  %r = add i32 %a, %b
  ret i32 %r
}
