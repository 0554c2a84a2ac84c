; test: compile --target arm
; IMPROVES: machine-cse words
; EXIT: 29

@counts = global [3000 x i32] zeroinitializer

; Both ways need the address, so it is made before the branch.
; CHECK-LABEL: either:
; CHECK: :lower16:counts
; CHECK-NOT: :lower16:counts
; CHECK: far_field:
define i32 @either(i32 %x) noinline {
entry:
  %odd = trunc i32 %x to i1
  br i1 %odd, label %write, label %read
write:
  store volatile i32 %x, ptr @counts
  ret i32 0
read:
  %known = load volatile i32, ptr @counts
  ret i32 %known
}
; REMARK: done machine-cse: {{.*}}hoisted a constant or address out of 2 blocks, into bb.0

; The far part of the two offsets is added once.
; CHECK: add {{r[0-9]+}}, r0, #8192
; CHECK-NOT: #8192
; CHECK: near:
define i32 @far_field(ptr %p) noinline {
  %first = getelementptr i8, ptr %p, i32 8200
  %second = getelementptr i8, ptr %p, i32 8300
  %a = load volatile i32, ptr %first
  %b = load volatile i32, ptr %second ; REMARK: done machine-cse: {{.*}}reused a value
  %r = sub i32 %b, %a
  ret i32 %r
}

; CHECK: movt
; CHECK-NOT: movt
; CHECK: add {{r[0-9]+}}, {{r[0-9]+}}, #22
define void @near(ptr %p, ptr %q) noinline {
  store volatile i32 305419896, ptr %p
  store volatile i32 305419918, ptr %q ; REMARK: done machine-cse: {{.*}}made a constant from one that is 22 away
  ret void
}

define i32 @main() {
  call i32 @either(i32 7)
  %seven = call i32 @either(i32 2)
  call void @near(ptr getelementptr (i8, ptr @counts, i32 8200), ptr getelementptr (i8, ptr @counts, i32 8300))
  %apart = call i32 @far_field(ptr @counts)
  %r = add i32 %seven, %apart
  ret i32 %r
}
