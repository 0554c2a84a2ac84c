/* A heap that never gives memory back. */
#include "libc.h"

static _Alignas(16) char heap[16 << 20];
static size_t used;

void *malloc(size_t size) {
  char *block = heap + used + 16;
  ((size_t *)block)[-1] = size;
  used += (size + 31) & -16;
  return block;
}

void *realloc(void *old, size_t size) {
  size_t kept = old ? ((size_t *)old)[-1] : 0;
  return memcpy(malloc(size), old, kept < size ? kept : size);
}
