; title: A frame only where it is needed
; look: The early return makes no frame; the other path saves registers, and ends in a jump instead of a call.
; pass: shrink-wrap, prologepilog, tail-calls, hexagon-copy-combine
target triple = "hexagon"

define i32 @visit(ptr %node, i32 %depth) {
entry:
  %empty = icmp eq ptr %node, null
  br i1 %empty, label %leave, label %work

work:
  %first = call i32 @weigh(ptr %node, i32 0, i32 7, i32 9)
  %sum = add i32 %first, %depth
  %second = tail call i32 @weigh(ptr %node, i32 %sum, i32 1, i32 2)
  ret i32 %second

leave:
  ret i32 0
}

declare i32 @weigh(ptr, i32, i32, i32)
