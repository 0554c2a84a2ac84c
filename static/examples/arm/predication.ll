; title: Branches become conditions
; look: Both sides of the branch run under opposite conditions. The remark has the cycles that the cost model expects.
; pass: if-converter
target triple = "armv7a-unknown-linux-gnueabihf"

define i32 @fetch(ptr %words, ptr %bytes, i32 %kind) {
entry:
  %wide = icmp ult i32 %kind, 4
  br i1 %wide, label %word, label %byte

word:
  %whole = load i32, ptr %words
  br label %done

byte:
  %narrow = load i8, ptr %bytes
  %widened = zext i8 %narrow to i32
  br label %done

done:
  %value = phi i32 [ %whole, %word ], [ %widened, %byte ]
  %square = mul i32 %value, %value
  %result = xor i32 %square, %kind
  ret i32 %result
}
