/* Copies, unaligned and neighbouring accesses, atomics, thread-locals, and the data of a module. */
#include "runtime.h"

struct __attribute__((packed)) Packed { uint8_t a; int16_t b; uint32_t c; int64_t d; float e; double f; int32_t g : 19, h : 13; };
_Alignas(8) uint8_t buffer[200];

#define COPIES(size, align)                                                                      \
  OPAQUE void copies_##size##_##align(uint8_t *to, const uint8_t *from) {                        \
    to = __builtin_assume_aligned(to, align), from = __builtin_assume_aligned(from, align);      \
    __builtin_memcpy(to + 96, from, size), __builtin_memmove(to + 8, from, size);                \
    __builtin_memset(to + 48, from[100], size), __builtin_memset(to + 144, 0x81, size);          \
  }
COPIES(1, 1) COPIES(7, 1) COPIES(6, 2) COPIES(15, 4) COPIES(23, 8) COPIES(40, 8) COPIES(48, 4)

OPAQUE void unaligned(struct Packed *p) {
  p->d = p->d ^ p->b, p->c += p->g, p->h = p->a, p->b >>= 3;
  p->e = p->c, p->f = p->e * 0.5;
}

OPAQUE void neighbours(uint32_t *aligned, uint32_t *other) {
  uint32_t *p = __builtin_assume_aligned(aligned, 8), first = p[0];
  *other = first + 1;
  uint8_t *bytes = (uint8_t *)(p + 4);
  bytes[0] = 1, bytes[1] = 0x82, bytes[2] = ((uint8_t *)other)[0], bytes[3] = 4;
  p[2] = 0, p[6] = p[1] ^ *other, p[3] = 0;
  bytes[4] = first, bytes[5] = first >> 8, bytes[6] = first >> 16, bytes[7] = first >> 24;
}

#define ATOMICS(Type)                                                                            \
  OPAQUE void atomics_##Type(Type *p, Type x) {                                                  \
    NOTE(__atomic_fetch_add(p, x, __ATOMIC_SEQ_CST)), NOTE(__atomic_nand_fetch(p, x, __ATOMIC_RELAXED));   \
    NOTE(__atomic_fetch_max(p, x, __ATOMIC_ACQUIRE)), NOTE(__atomic_exchange_n(p + 1, x, __ATOMIC_RELEASE)); \
    note(__atomic_compare_exchange_n(p, &x, -3, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));         \
    __atomic_store_n(p + 2, x, __ATOMIC_SEQ_CST), NOTE(__atomic_load_n(p, __ATOMIC_ACQUIRE));    \
  }
ATOMICS(int8_t) ATOMICS(uint16_t) ATOMICS(int32_t) ATOMICS(int64_t)

static _Thread_local uint32_t own[3];
static int ready;
__attribute__((constructor(200))) static void later(void) { ready = ready * 10 + draw() % 1 + 2; }
__attribute__((constructor(150))) static void sooner(void) { ready = ready * 10 + draw() % 1 + 1; }

const struct Entry { const char *text; uint8_t *place; int16_t numbers[12]; double weight; } entries[] = {
    {"a \"quoted\"\\ line\n\377", buffer + 7, {1, 0, 0, -4}, -0.0},
    {"", buffer, {[11] = 9}, 1e300},
};
__attribute__((section("own_section"))) uint32_t placed = 77;
extern uint32_t other_name __attribute__((alias("placed")));
extern void absent(void) __attribute__((weak));

int main(void) {
  void (*const copies[])(uint8_t *, const uint8_t *) = {copies_1_1, copies_7_1, copies_6_2, copies_15_4, copies_23_8, copies_40_8, copies_48_4};
  for (int round = 0; round < 21; round++) {
    draw_bytes(buffer, sizeof buffer);
    copies[round % 7](buffer, buffer + round % 3 * 8);
    note_bytes(buffer, sizeof buffer);
    unaligned((struct Packed *)(buffer + round)), neighbours((uint32_t *)(buffer + 64), (uint32_t *)(buffer + 64) + round % 8);
    note_bytes(buffer, sizeof buffer);
  }
  checkpoint("accesses");
  for (int round = 0; round < 20; round++) {
    draw_bytes(buffer, sizeof buffer);
    atomics_int8_t((int8_t *)buffer + round, draw()), atomics_uint16_t((uint16_t *)buffer + round, draw());
    atomics_int32_t((int32_t *)buffer + round, draw()), atomics_int64_t((int64_t *)buffer + round, (int32_t)draw());
    note_bytes(buffer, sizeof buffer);
    own[round % 3] += draw();
  }
  checkpoint("atomics");
  for (volatile int index = 0; index < 2; index++) {
    const struct Entry *entry = &entries[index];
    for (const char *letter = entry->text; *letter; letter++) note((uint8_t)*letter);
    note(entry->place - buffer), note_bytes(entry->numbers, sizeof entry->numbers), NOTE(entry->weight);
  }
  *(volatile uint32_t *)&other_name += 1;
  note(ready), note(*(volatile uint32_t *)&placed), note(absent != 0), note_bytes(own, sizeof own);
  checkpoint("data");
  return 0;
}
