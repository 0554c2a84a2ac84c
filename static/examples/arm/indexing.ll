; title: Pointers that step by themselves
; look: The addition to the pointer moves into the load, which writes the new address back.
; pass: arm-indexing, arm-latencies
target triple = "armv7a-linux-gnueabihf"

define ptr @skip_blanks(ptr %text) {
entry:
  br label %scan

scan:
  %at = phi ptr [ %text, %entry ], [ %next, %scan ]
  %next = getelementptr i8, ptr %at, i32 1
  %character = load i8, ptr %next
  %blank = icmp eq i8 %character, 32
  br i1 %blank, label %scan, label %done

done:
  ret ptr %next
}
