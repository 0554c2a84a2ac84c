; test: compile --stop-after form-selects --disable-pass simplifycfg
; IMPROVES: form-selects instructions
define i32 @triangle(i32 %x, i32 %y) {
entry:
  %big = icmp sgt i32 %x, 99
  br i1 %big, label %reduce, label %done ; REMARK: done form-selects: replaced a branch by a select
reduce:
  %less = sub i32 %x, %y
  br label %done
done:
  %result = phi i32 [ %less, %reduce ], [ %x, %entry ]
  ret i32 %result
}
; CHECK: select

define i32 @guarded_load(ptr %p) {
entry:
  %valid = icmp ne ptr %p, null
  br i1 %valid, label %read, label %done
read:
  %value = load i32, ptr %p
  br label %done
done:
  %result = phi i32 [ %value, %read ], [ 0, %entry ]
  ret i32 %result
}
; CHECK-COUNT-1: branch
