#include "runtime.h"

long write(int file, const void *data, size_t size);

static uint32_t state = 0x2545f491, checksum;

static uint32_t scramble(void) {
  state ^= state << 13, state ^= state >> 17, state ^= state << 5;
  return state;
}

uint32_t draw(void) {
  static const uint32_t edges[] = {0, 1, 0xffffffff, 0x80000000, 0x7fffffff, 0x8000, 0x7f, 0xffffff80};
  uint32_t kind = scramble() >> 8, bits = scramble();
  return kind % 8 < 2 ? edges[bits >> 8 & 7] : kind % 8 == 2 ? bits >> (kind >> 4 & 31) : bits;
}

void draw_bytes(void *to, uint32_t size) {
  for (uint32_t at = 0, bits = 0; at < size; at++, bits >>= 8) {
    if (at % 4 == 0) bits = draw();
    ((uint8_t *)to)[at] = bits;
  }
}

void note(uint32_t value) {
  checksum = (checksum ^ value) * 0x9e3779b1 + 1;
  checksum ^= checksum >> 15;
}

void note_bytes(const void *data, uint32_t size) {
  for (uint32_t at = 0; at < size; at++) note(((const uint8_t *)data)[at]);
}

void checkpoint(const char *name) {
  char line[100];
  int length = 0;
  while (*name && length < 90) line[length++] = *name++;
  line[length++] = ' ';
  for (int shift = 28; shift >= 0; shift -= 4) line[length++] = "0123456789abcdef"[checksum >> shift & 15];
  line[length++] = '\n';
  write(1, line, length);
  checksum = 0;
}
