; title: Compares and selects fold away
; look: The subtraction sets the flags itself, and the select becomes a conditional instruction. The constant needs no register.
; pass: peephole-opt
target triple = "armv7a-unknown-linux-gnueabihf"

define i32 @distance(i32 %a, i32 %b) {
  %forward = sub i32 %a, %b
  %backward = sub i32 %b, %a
  %ahead = icmp ugt i32 %a, %b
  %apart = select i1 %ahead, i32 %forward, i32 %backward
  %tagged = or i32 %apart, 16711935
  ret i32 %tagged
}

; This compare must stay: `gt` reads the overflow flag, which the sum would set.
define i32 @positive_part(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %positive = icmp sgt i32 %sum, 0
  %kept = select i1 %positive, i32 %sum, i32 %b
  ret i32 %kept
}
