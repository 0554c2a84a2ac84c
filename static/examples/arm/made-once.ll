; title: Constants and compares made once
; look: The two constants are built in one block instead of before each test, and the second compare of `%a` and `%b` goes.
; pass: constant-edges, machine-latecleanup
target triple = "armv7a-linux-gnueabihf"

define i32 @validate(i32 %a, i32 %b, ptr %p) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %done, label %other

other:
  %more = icmp sgt i32 %a, %b
  br i1 %more, label %read, label %done

read:
  %value = load volatile i32, ptr %p
  %big = icmp sgt i32 %value, 9
  br i1 %big, label %done, label %fine

fine:
  %last = call i32 @finish(i32 %value, i32 0)
  br label %done

done:
  %code = phi i32 [ 19088743, %entry ], [ 19088743, %other ], [ 19088743, %read ], [ %last, %fine ]
  %detail = phi i32 [ 76543210, %entry ], [ 76543210, %other ], [ 76543210, %read ], [ 1, %fine ]
  %result = call i32 @finish(i32 %code, i32 %detail)
  ret i32 %result
}

declare i32 @finish(i32, i32)
