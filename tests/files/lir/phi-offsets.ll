; test: compile --target arm
; IMPROVES: phi-offsets instructions
; EXIT: 11

@given = global [3 x i32] [i32 1, i32 2, i32 3]
@default = global [3 x i32] [i32 4, i32 6, i32 8]

define i32 @fields(ptr %p, i1 %has_own, ptr %log) noinline {
entry:
  %p4 = getelementptr i8, ptr %p, i32 4
  %p8 = getelementptr i8, ptr %p, i32 8
  br i1 %has_own, label %read, label %fall_back
fall_back:
  store volatile i32 1, ptr %log
  br label %read
read:
  %first = phi ptr [ %p, %entry ], [ @default, %fall_back ]
  %second = phi ptr [ %p4, %entry ], [ getelementptr (i8, ptr @default, i32 4), %fall_back ]
  ; ^ REMARK: done phi-offsets: replaced a phi by another one plus 4
  %unlike = phi ptr [ %p8, %entry ], [ getelementptr (i8, ptr @default, i32 4), %fall_back ]
  %a = load i32, ptr %first
  %b = load i32, ptr %second
  %c = load i32, ptr %unlike
  %bc = add i32 %b, %c
  %r = sub i32 %bc, %a
  ret i32 %r
}

define i32 @main() {
  %log = alloca i32
  %own = call i32 @fields(ptr @given, i1 true, ptr %log)
  %other = call i32 @fields(ptr @given, i1 false, ptr %log)
  %sum = add i32 %own, %other
  %r = sub i32 %sum, 1
  ret i32 %r
}
