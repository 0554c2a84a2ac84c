; title: Phis that share their work
; look: The two pointers always lie four bytes apart, so one phi serves both. The address of `fallback` is built once for both failing paths.
; pass: phi-offsets, constant-edges
target triple = "armv7a-unknown-linux-gnueabihf"

@fallback = global [2 x i32] [i32 640, i32 480]

define i32 @area(ptr %size) {
entry:
  %width = load volatile i32, ptr %size
  %too_wide = icmp sgt i32 %width, 4096
  br i1 %too_wide, label %measure, label %check

check:
  %own_second = getelementptr i8, ptr %size, i32 4
  %height = load volatile i32, ptr %own_second
  %too_high = icmp sgt i32 %height, 4096
  br i1 %too_high, label %measure, label %accept

accept:
  store volatile i32 %width, ptr %size
  br label %measure

measure:
  %first = phi ptr [ @fallback, %entry ], [ @fallback, %check ], [ %size, %accept ]
  %second = phi ptr [ getelementptr (i8, ptr @fallback, i32 4), %entry ], [ getelementptr (i8, ptr @fallback, i32 4), %check ], [ %own_second, %accept ]
  %x = load i32, ptr %first
  %y = load i32, ptr %second
  %product = mul i32 %x, %y
  ret i32 %product
}
