; title: Flags for free
; look: The subtraction sets the flags, so the compare goes, and the select becomes a conditional instruction.
; pass: peephole-opt, two-address, arm-pseudo
target triple = "armv7a-linux-gnueabihf"

define i32 @distance(i32 %a, i32 %b, i32 %fallback) {
  %difference = sub i32 %a, %b
  %same = icmp eq i32 %difference, 0
  %result = select i1 %same, i32 %fallback, i32 %difference
  ret i32 %result
}

define i32 @larger(i32 %a, i32 %b) {
  %above = icmp sgt i32 %a, %b
  %result = select i1 %above, i32 %a, i32 %b
  ret i32 %result
}
