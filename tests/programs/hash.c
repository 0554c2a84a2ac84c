/* An unrolled hash with the structure of SHA-512, whose state and message need more registers than there are. */
#include "runtime.h"

#define ROTATED(x, count) ((x) >> (count) | (x) << (64 - (count)))
#define MIXED(x, a, b, c) (ROTATED(x, a) ^ ROTATED(x, b) ^ ROTATED(x, c))
#define S(nth) s[((nth) - round) & 7]
#define W(nth) w[((nth) + round) & 15]

OPAQUE void compress(uint64_t *state, const uint64_t *message, uint32_t blocks) {
  uint64_t s[8], w[16];
  for (; blocks > 0; blocks--, message += 16) {
    for (int nth = 0; nth < 8; nth++) s[nth] = state[nth];
    for (int nth = 0; nth < 16; nth++) w[nth] = message[nth];
#pragma unroll
    for (uint32_t round = 0; round < 32; round++) {
      uint64_t sum = S(7) + MIXED(S(4), 14, 18, 41) + ((S(4) & S(5)) ^ (~S(4) & S(6))) + W(0);
      sum += 0x9e3779b97f4a7c15 * (round + 1);
      S(3) += sum;
      S(7) = sum + MIXED(S(0), 28, 34, 39) + ((S(0) & S(1)) ^ (S(2) & (S(0) ^ S(1))));
      W(0) += MIXED(W(1), 1, 8, 7) + W(9) + MIXED(W(14), 19, 61, 6);
    }
    for (int nth = 0; nth < 8; nth++) state[nth] += s[nth];
  }
}

int main(void) {
  uint64_t state[8], message[32];
  draw_bytes(state, sizeof state);
  draw_bytes(message, sizeof message);
  compress(state, message, 2);
  note_bytes(state, sizeof state);
  checkpoint("hash");
  return 0;
}
