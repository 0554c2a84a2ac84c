/* Integers of several registers: carries through every word, and shifts by every count. */
#include "runtime.h"

typedef unsigned _BitInt(128) U128;
typedef _BitInt(128) S128;
typedef unsigned _BitInt(96) U96;

static uint64_t draw_pair(void) {
  uint64_t high = draw();
  return high << 32 | draw();
}

static void note_pair(uint64_t value) { NOTE(value); }

static void note_wide(U128 value) {
  note_pair(value);
  note_pair(value >> 64);
}

OPAQUE static void shifts(uint64_t x, uint32_t count) {
  note_pair(x << count);
  note_pair(x >> count);
  note_pair((int64_t)x >> count);
  note_pair(1ull << count);
  note_pair((uint64_t)(uint32_t)x << count);
  note_pair(x << 32 >> count);
  note_pair(INT64_MIN >> count);
  note(~x << count >> 32);
  note((int64_t)~x >> count);
}

OPAQUE static void arithmetic(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  U128 x = (U128)a << 64 | b, y = (U128)c << 64 | d;
  note_wide(x + y);
  note_wide(x - y);
  note_wide(-x);
  note_wide(x + 1);
  note_wide(x - ((U128)0xffffff00 << 32));
  note_wide((U128)a + b + c);
  note_wide((U128)a - b);
  note_wide(x * y);
  note_wide((U128)a * b + c + d);
  note_wide((S128)(int64_t)a * (int64_t)b);
  note_wide((U96)x * (U96)y + (U96)a);
  note_wide(x >> (d & 127));
}

OPAQUE static void zero_tests(uint32_t x, uint64_t y, _Bool *results) {
  results[0] = x == 0;
  results[1] = x != 0;
  results[2] = y == 0;
  results[3] = (x & 4) != 0;
  results[4] = x == (uint32_t)y ? y >> 32 < 5 : x < y;
}

int main(void) {
  for (uint32_t round = 0; round < 256; round++) shifts(draw_pair(), round % 64);
  checkpoint("shifts");
  for (uint32_t round = 0; round < 256; round++) {
    uint64_t a = draw_pair(), b = draw_pair(), c = draw_pair(), d = draw_pair();
    _Bool results[5];
    arithmetic(a, b, c, d);
    zero_tests(a, round & 1 ? a : b, results);
    note_bytes(results, sizeof results);
  }
  checkpoint("arithmetic");
  return 0;
}
