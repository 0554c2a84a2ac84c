; title: A branch becomes a select
; look: The second load and the second sum repeat the first. What is left of the two sides is cheap enough to do both.
; pass: form-selects, cse
; options: --disable-pass simplifycfg
target triple = "hexagon"

define i32 @fold(ptr %p, i32 %x) {
entry:
  %first = load i32, ptr %p
  %sum = add i32 %first, %x
  %again = load i32, ptr %p
  %same = add i32 %x, %again
  %negative = icmp slt i32 %sum, 0
  br i1 %negative, label %flip, label %double

flip:
  %flipped = xor i32 %same, 255
  br label %done

double:
  %doubled = shl i32 %same, 1
  br label %done

done:
  %result = phi i32 [ %flipped, %flip ], [ %doubled, %double ]
  ret i32 %result
}
