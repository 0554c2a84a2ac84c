/* The idioms of fixed-point code, for which DSPs have single instructions. */
#include "runtime.h"

#define HALF 0x80000000ull
#define TOP(x) ((int32_t)(x) >> 16)
#define BOTTOM(x) ((int16_t)(x))
/* The sums are unsigned, so that they may wrap. */
#define WIDE(a, b) ((uint64_t)((int64_t)(a) * (b)))
#define RAISED(x) ((uint64_t)(uint32_t)(x) << 32)

#define WORDS(X) \
  X(rounded, (WIDE(a, b) + HALF) >> 32) \
  X(rounded_sum, (RAISED(c) + WIDE(a, b) + HALF) >> 32) \
  X(rounded_then_added, c + (uint32_t)((WIDE(a, b) + HALF) >> 32)) \
  X(rounded_difference, (RAISED(c) - WIDE(a, b) + HALF) >> 32) \
  X(rounded_negation, (HALF - WIDE(a, b)) >> 32) \
  X(rounded_from_product, (WIDE(a, b) - (RAISED(c) | HALF)) >> 32) \
  X(nearly_rounded, (RAISED(c) + WIDE(a, b) + HALF - 1) >> 32) \
  X(rounded_twice, (((WIDE(a, b) + HALF) >> 32 << 32) + WIDE(c, d) + HALF) >> 32) \
  X(word_by_bottom, WIDE(a, BOTTOM(b)) >> 16) \
  X(top_by_word, WIDE(TOP(a), b) >> 16) \
  X(word_by_bottom_added, c + (uint32_t)(WIDE(a, BOTTOM(b)) >> 16)) \
  X(word_by_top_added, c + (uint32_t)(WIDE(a, TOP(b)) >> 16)) \
  X(word_by_unsigned_half, WIDE(a, (uint16_t)b) >> 16) \
  X(word_by_half_q15, WIDE(a, BOTTOM(b)) >> 15) \
  X(q31_product, (uint32_t)(WIDE(a, b) >> 32) << 1) \
  X(q31_product_with_low_bit, WIDE(a, b) >> 31) \
  X(q28_product, WIDE(a, b) << 4 >> 32) \
  X(q28_masked, WIDE(a, b) >> 28 & 0xfff8) \
  X(pack_bottoms, (a & 0xffff) | (uint32_t)b << 16) \
  X(pack_in_place, (a & 0xffff) | (b & 0xffff0000)) \
  X(pack_raised, (a & 0xffff) | ((uint32_t)b << 5 & 0xffff0000)) \
  X(pack_lowered, (a >> 7 & 0xffff) | (b & 0xffff0000)) \
  X(pack_tops, (uint32_t)a >> 16 | (b & 0xffff0000)) \
  X(pack_both_shifted, (a >> 3 & 0xffff) | ((uint32_t)b << 9 & 0xffff0000)) \
  X(even_bytes, a & 0x00ff00ff) \
  X(odd_bytes, (uint32_t)a >> 8 & 0x00ff00ff) \
  X(shifted_bytes, a >> 4 & 0x00ff00ff) \
  X(one_bit, __builtin_popcount(a & b) == 1) \
  X(not_one_bit, __builtin_popcount(a & b) != 1) \
  X(at_most_one_bit, __builtin_popcount(a & b) < 2) \
  X(several_bits, __builtin_popcountll(RAISED(a & b) | (uint32_t)(c & d)) > 1)

#define DOUBLE_WORDS(X) \
  X(sum_of_bottoms, sum + (uint64_t)(int64_t)(BOTTOM(a) * BOTTOM(b))) \
  X(sum_of_bottom_and_top, sum + (uint64_t)(int64_t)(BOTTOM(a) * TOP(b))) \
  X(sum_of_wide_top_and_bottom, sum + WIDE(TOP(a), BOTTOM(b))) \
  X(sum_of_tops, sum + WIDE(TOP(a), TOP(b))) \
  X(difference_of_bottoms, sum - (uint64_t)(int64_t)(BOTTOM(a) * BOTTOM(b))) \
  X(sum_of_wrapped_product, sum + (uint64_t)(int64_t)(int32_t)((uint32_t)a * b)) \
  X(shifted_factor, ((uint64_t)a << 5) * (uint64_t)b) \
  X(rounded_whole, WIDE(a, b) + HALF) \
  X(limb, (uint64_t)(uint32_t)a * (uint32_t)b + (uint32_t)c + (uint32_t)d) \
  X(limb_carry_first, (uint64_t)(uint32_t)c + (uint32_t)d + (uint64_t)(uint32_t)a * (uint32_t)b) \
  X(limb_with_wide_sum, (uint64_t)(uint32_t)a * (uint32_t)b + (uint32_t)c + sum)

#define WORD(name, value) OPAQUE uint32_t name(int32_t a, int32_t b, int32_t c, int32_t d) { return value; }
#define DOUBLE_WORD(name, value) \
  OPAQUE uint64_t name(int32_t a, int32_t b, int32_t c, int32_t d, uint64_t sum) { return value; }
WORDS(WORD)
DOUBLE_WORDS(DOUBLE_WORD)

#define TRY(name, ...) \
  for (int round = 0; round < 100; round++) { \
    int32_t a = draw(), b = draw(), c = draw(), d = draw(); \
    NOTE(name(a, b, c, d, ##__VA_ARGS__)); \
  } \
  checkpoint(#name);
#define TRY_WORD(name, value) TRY(name)
#define TRY_DOUBLE_WORD(name, value) TRY(name, RAISED(d) | (uint32_t)c)

int main(void) {
  WORDS(TRY_WORD)
  DOUBLE_WORDS(TRY_DOUBLE_WORD)
}
