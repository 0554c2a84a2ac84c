/* Loops of every shape that strength reduction and hardware loops handle, and some that they must leave alone. */
#include "runtime.h"

#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

int32_t words[96], grid[9][11];
int16_t halves[96];
uint8_t bytes[300];
struct Point { int16_t x, y; uint8_t tag; int64_t weight; } points[24];

OPAQUE uint32_t upwards(int first, int end) {
  uint32_t sum = 0;
  ROLLED for (int i = first; i < end; i += 3) sum = sum * 5 + words[i] + halves[end - i];
  return sum;
}

OPAQUE uint32_t downwards(const uint8_t *data, unsigned size) {
  uint32_t sum = 0;
  ROLLED for (; size >= 6; size -= 6, data += 6) sum = sum * 3 + data[0] - data[5];
  return sum + size + *data;
}

OPAQUE uint32_t inclusive(unsigned last) {
  uint32_t sum = 0;
  unsigned i = 2;
  ROLLED do sum += bytes[i] * i; while ((i += 2) <= last);
  return sum + i;
}

/* The counter goes all the way round. */
OPAQUE uint32_t full_circle(uint32_t start, uint32_t end) {
  uint32_t sum = 0, angle = start;
  const int16_t *next = halves;
  ROLLED do sum += *next++; while ((angle += 3u << 26) != end);
  return sum;
}

/* With a limit of zero only the other exit ends it. */
OPAQUE uint32_t until_small(const uint8_t *data, unsigned limit) {
  unsigned count = 0;
  ROLLED do if (data[count] < 8) break; while (++count != limit);
  return count;
}

OPAQUE uint8_t narrow_counter(uint8_t from, uint8_t to) {
  uint8_t sum = 0;
  ROLLED for (uint8_t i = from; i != to; i++) sum += bytes[i];
  return sum;
}

OPAQUE void nested(int rows, int columns) {
  ROLLED for (int pass = 0; pass < 2 + rows % 2; pass++)
    ROLLED for (int row = 1; row < rows; row++)
      ROLLED for (int column = columns - 1; column >= 0; column--)
        if (grid[row][column] & 1) grid[row - 1][column] ^= grid[row][10 - column] >> pass;
}

OPAQUE int fields(struct Point *point, int count, const int16_t *bias) {
  int moved = 0;
  for (int i = 0; i < count; i++) {
    point[i].x = point[i].y ^ *bias;
    if (point[i].tag > 99) point[moved++].weight ^= point[i].x;
  }
  return moved;
}

OPAQUE uint8_t *copy_overlapping(uint8_t *to, const uint8_t *from, int count) {
  ROLLED while (count--) *to++ = *from++ + 1;
  return to;
}

OPAQUE void with_calls(int count) {
  for (int i = 0; i != count; i++) note(words[2 * i] ^ 0x12345678);
}

int main(void) {
  for (int round = 0; round < 40; round++) {
    draw_bytes(words, sizeof words), draw_bytes(halves, sizeof halves), draw_bytes(bytes, sizeof bytes);
    draw_bytes(grid, sizeof grid), draw_bytes(points, sizeof points);
    uint32_t start = draw();
    bytes[299] = 0;
    note(upwards(draw() % 20, round * 2)), note(downwards(bytes, round)), note(inclusive(round));
    note(full_circle(start, start + ((uint32_t)round << 26))), note(until_small(bytes + round, round % 5));
    note(narrow_counter(start, draw()));
    nested(round % 10, round % 12), note(fields(points, round % 25, &points[3].x));
    note(copy_overlapping(bytes + 3, bytes + round % 7, round) - bytes), with_calls(round);
    note_bytes(grid, sizeof grid), note_bytes(bytes, sizeof bytes), note_bytes(points, sizeof points);
    checkpoint("round");
  }
  return 0;
}
