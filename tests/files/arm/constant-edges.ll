; test: compile --target arm
; IMPROVES: constant-edges words
; EXIT: 9

define i32 @report(i32 %code, i32 %detail) noinline {
  %r = sub i32 %code, %detail
  ret i32 %r
}

; REMARK: done constant-edges: {{.*}}constants of this phi are made only on the edges that need them
define i32 @checks(ptr %p) noinline {
entry:
  %a = load volatile i32, ptr %p
  %bad_a = icmp sgt i32 %a, 100
  br i1 %bad_a, label %done, label %second
second:
  %b = load volatile i32, ptr %p
  %bad_b = icmp sgt i32 %b, 50
  br i1 %bad_b, label %done, label %third
third:
  %c = load volatile i32, ptr %p
  br label %done
done:
  %code = phi i32 [ 305419896, %entry ], [ 305419896, %second ], [ %c, %third ]
  %detail = phi i32 [ 305419890, %entry ], [ 305419890, %second ], [ 1, %third ]
  %r = call i32 @report(i32 %code, i32 %detail)
  %more = add i32 %r, 0
  ret i32 %more
}

define i32 @main() {
  %p = alloca i32
  store i32 60, ptr %p
  %a = call i32 @checks(ptr %p)
  store i32 4, ptr %p
  %b = call i32 @checks(ptr %p)
  %r = add i32 %a, %b
  ret i32 %r
}
