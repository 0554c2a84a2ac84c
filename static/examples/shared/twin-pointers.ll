; title: Two pointers become one
; look: `%y_at` is always `%x_at` plus 4, so one phi and an offset will do.
; pass: phi-offsets
target triple = "armv7a-linux-gnueabihf"

define i32 @area(ptr %own, ptr %usual, i1 %has_own) {
entry:
  %own_y = getelementptr i8, ptr %own, i32 4
  br i1 %has_own, label %measure, label %borrow

borrow:
  %usual_y = getelementptr i8, ptr %usual, i32 4
  call void @note()
  br label %measure

measure:
  %x_at = phi ptr [ %own, %entry ], [ %usual, %borrow ]
  %y_at = phi ptr [ %own_y, %entry ], [ %usual_y, %borrow ]
  %x = load i32, ptr %x_at
  %y = load i32, ptr %y_at
  %area = mul i32 %x, %y
  ret i32 %area
}

declare void @note()
