; test: compile --prefix PLAIN
; test: compile --disable-pass shrink-wrap --prefix OFF
declare i32 @work(ptr)

; PLAIN-CHECK-COUNT-1: dealloc_return
; PLAIN-CHECK-COUNT-1: jumpr
; OFF-CHECK-NOT: jumpr
; PLAIN-REMARK: done shrink-wrap: moved the prologue here
define i32 @unless_null(ptr %p, i32 %x) {
entry:
  %none = icmp eq ptr %p, null
  br i1 %none, label %done, label %some
some:
  %v = call i32 @work(ptr %p)
  %sum = add i32 %v, %x
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %sum, %some ]
  ret i32 %r
}
