; test: compile --target arm
; IMPROVES: if-converter instructions
; EXIT: 33

@a = global i32 1
@b = global i32 2

; CHECK-LABEL: triangle:
; CHECK: strgt
define void @triangle(ptr %p, ptr %q, i32 %x) noinline {
entry:
  %big = icmp sgt i32 %x, 5
  br i1 %big, label %keep, label %done ; REMARK: done if-converter: {{.*}}a triangle became 1 conditional instruction
keep:
  store i32 %x, ptr %p
  br label %done
done:
  %old = load i32, ptr %q
  %more = add i32 %old, 1
  store i32 %more, ptr %q
  ret void
}

; CHECK-LABEL: diamond:
; CHECK-DAG: ldrlo
; CHECK-DAG: ldrbhs
define i32 @diamond(ptr %p, ptr %q, i32 %x) noinline {
entry:
  %low = icmp ult i32 %x, 5
  br i1 %low, label %word, label %byte ; REMARK: done if-converter: {{.*}}a diamond became
word:
  %w = load i32, ptr %p
  br label %done
byte:
  %narrow = load i8, ptr %q
  %n = zext i8 %narrow to i32
  br label %done
done:
  %v = phi i32 [ %w, %word ], [ %n, %byte ]
  %square = mul i32 %v, %v
  %r = xor i32 %square, 1
  ret i32 %r
}

; CHECK-LABEL: too_long:
; CHECK: b{{le|gt}} .LBB
define void @too_long(ptr %p, i32 %x) noinline {
entry:
  %big = icmp sgt i32 %x, 5
  br i1 %big, label %many, label %done ; REMARK: missed if-converter: {{.*}}conditional instructions would take 6.0 cycles
many:
  store volatile i32 %x, ptr %p
  store volatile i32 %x, ptr %p
  store volatile i32 %x, ptr %p
  store volatile i32 %x, ptr %p
  store volatile i32 %x, ptr %p
  store volatile i32 %x, ptr %p
  br label %done
done:
  %old = load volatile i32, ptr %p
  %more = add i32 %old, 1
  store volatile i32 %more, ptr %p
  ret void
}

define i32 @main() {
  call void @triangle(ptr @a, ptr @b, i32 5)
  %three = call i32 @diamond(ptr @a, ptr @b, i32 5)
  call void @triangle(ptr @a, ptr @b, i32 6)
  call void @too_long(ptr @b, i32 0)
  %five = call i32 @diamond(ptr @b, ptr @a, i32 4)
  %six = load i32, ptr @a
  %sum = add i32 %three, %five
  %flipped = xor i32 %six, 7
  %r = add i32 %sum, %flipped
  ret i32 %r
}
