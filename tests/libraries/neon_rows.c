/* Blocks of an image in NEON intrinsics, whose rows lie a stride apart. */
#include <arm_neon.h>
#include "runtime.h"

enum { SIZE = 2048 };
_Alignas(16) static uint8_t input[SIZE], output[SIZE];

#define EIGHT(row) row(0) row(1) row(2) row(3) row(4) row(5) row(6) row(7)

/* Two images with strides of their own. */
OPAQUE void average(uint8_t *out, int out_stride, const uint8_t *in, int in_stride) {
#define ROW(n) vst1q_u8(out + n * out_stride, vrhaddq_u8(vld1q_u8(out + n * out_stride), vld1q_u8(in + n * in_stride)));
  EIGHT(ROW)
#undef ROW
}

/* A constant stride, and rows of two vectors. */
OPAQUE void fill(uint8_t *out, const uint8_t *in) {
  uint8x16_t left = vld1q_u8(in), right = vld1q_u8(in + 16);
#define ROW(n) vst1q_u8(out + n * 48, left), vst1q_u8(out + n * 48 + 16, right);
  EIGHT(ROW)
#undef ROW
}

/* The stride counts halfwords, and the rows go upward. */
OPAQUE void flip(int16_t *out, const int16_t *in, int stride) {
#define ROW(n) vst1q_s16(out + 8 * n, vld1q_s16(in + (7 - n) * stride));
  EIGHT(ROW)
#undef ROW
}

/* Columns go through single lanes, in place. */
OPAQUE void exchange_columns(uint8_t *pixels, int stride, int count) {
  for (int i = 0; i < count; i++, pixels += 3) {
    uint8x8x2_t columns = {{vdup_n_u8(0), vdup_n_u8(0)}};
#define ROW(n) columns = vld2_lane_u8(pixels + n * stride, columns, n);
    EIGHT(ROW)
#undef ROW
    uint8x8x2_t exchanged = {{vqadd_u8(columns.val[1], columns.val[0]), columns.val[0]}};
#define ROW(n) vst2_lane_u8(pixels + 1 + n * stride, exchanged, n);
    EIGHT(ROW)
#undef ROW
  }
}

/* Each stride is known only after the access before it. */
OPAQUE void follow(uint8_t *out, const uint8_t *in) {
#define ROW(n) { uint8x8_t row = vld1_u8(in); vst1_u8(out + 9 * n, row); in += vget_lane_u8(row, n); }
  EIGHT(ROW)
#undef ROW
}

static void report(const char *name) { note_bytes(output, SIZE), checkpoint(name); }

int main(void) {
  draw_bytes(input, sizeof input);
  for (int stride = 17; stride < 100; stride += 27) {
    average(output, stride, input + 1, stride + 5), report("average");
    fill(output + stride, input + stride), report("fill");
    flip((int16_t *)output, (int16_t *)input, stride), report("flip");
    exchange_columns(output, stride, stride / 8), report("columns");
    follow(output, input + stride), report("follow");
  }
}
