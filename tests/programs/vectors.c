/* Vector types, and loops that clang is told to vectorize. */
#include "runtime.h"

#define VECTORIZED _Pragma("clang loop vectorize(enable) vectorize_width(4)")

typedef int16_t Shorts __attribute__((vector_size(8)));
typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));

int16_t samples[67];
uint8_t pixels[67];
int32_t sums[67];

OPAQUE int32_t energy(int count) {
  int32_t total = 0, peak = 0;
  VECTORIZED for (int i = 0; i < count; i++) total += samples[i] * pixels[i] >> 4, peak = samples[i] > peak ? samples[i] : peak;
  return total ^ peak;
}

OPAQUE void brighten(uint8_t *restrict to, const int16_t *from, int count) {
  VECTORIZED for (int i = 0; i < count; i++) {
    int value = to[i] + from[count - 1 - i] / 100;
    to[i] = value < 0 ? 0 : value > 255 ? 255 : value;
    if (value & 1) sums[i] = value;
  }
}

OPAQUE Shorts blend(Shorts x, Shorts y) { return ((x > y) & x) ^ __builtin_shufflevector(x, y, 7, 0, 5, 2) >> 3; }
OPAQUE Bytes shift_lanes(Bytes x, int lane) { return x[lane] = x[15 - lane] + 1, x >> (x & 7); }
OPAQUE Floats scale(Floats x, Shorts by) { return x * __builtin_convertvector(by, Floats) + 0.25f; }

int main(void) {
  for (int round = 0; round < 30; round++) {
    Shorts x, y;
    Bytes bytes;
    draw_bytes(samples, sizeof samples), draw_bytes(pixels, sizeof pixels);
    draw_bytes(&x, sizeof x), draw_bytes(&y, sizeof y), draw_bytes(&bytes, sizeof bytes);
    note(energy(2 * round + 7)), brighten(pixels, samples, 2 * round + 1);
    note_bytes(pixels, sizeof pixels), note_bytes(sums, sizeof sums);
    NOTE(blend(x, y)), NOTE(shift_lanes(bytes, round % 16)), NOTE(scale((Floats){1, -2, 0.5f, round}, x));
    checkpoint("round");
  }
  return 0;
}
