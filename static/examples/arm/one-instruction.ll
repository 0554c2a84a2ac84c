; title: Much in one instruction
; look: A shift rides in an operand, a product in its sum, a field in `ubfx`, and two tests share one condition.
; pass: shifted-operands, multiply-accumulate, bit-fields, conditional-compares
target triple = "armv7a-unknown-linux-gnueabihf"

define i32 @weigh(ptr %table, i32 %code, i32 %scale, i32 %mode) {
  %lowered = lshr i32 %code, 5
  %index = and i32 %lowered, 511
  %entry = getelementptr i32, ptr %table, i32 %index
  %weight = load i32, ptr %entry
  %product = mul i32 %weight, %scale
  %total = add i32 %product, %code
  %plain = icmp eq i32 %mode, 1
  %unit = icmp eq i32 %scale, 1
  %trivial = and i1 %plain, %unit
  %result = select i1 %trivial, i32 %code, i32 %total
  ret i32 %result
}
