/* Switches, computed gotos, variadic and tail calls, structs by value, and stack objects of every kind. */
#include <stdarg.h>

#include "runtime.h"

#define CASE(value) case value: note(__COUNTER__ * 77); if (x & 1) break; else note(x); break;

OPAQUE void dense(int x) {
  switch (x) { CASE(-2) CASE(-1) CASE(0) CASE(2) CASE(3) CASE(5) CASE(6 ... 9) CASE(12) default: note(1); }
}

OPAQUE void sparse(uint32_t x) {
  switch (x) {
    CASE(0) CASE(0x7f) CASE(0x8000) CASE(0x7fffffff) CASE(0x80000000) CASE(0xffffff80) CASE(0xffffffff)
    CASE(20) CASE(21) CASE(22) CASE(24) CASE(25) CASE(27)
  }
}

OPAQUE void narrow(int8_t x) {
  switch (x) { CASE(-128) CASE(-3) CASE(-1) CASE(0) CASE(1) CASE(2) CASE(127) }
}

OPAQUE void wide(int64_t x) {
  switch (x) { CASE(INT64_MIN) CASE(-1) CASE(1) CASE(2) CASE(3) CASE(4) CASE(6) CASE(0x100000001) CASE(0xffffffff) }
}

OPAQUE void letters(uint8_t x) {
  switch (x) {
    case 'a': case 'e': case 'i': case 'o': case 'u': note(5); break;
    case 'b': case 'd': case 'p': case 'z': note(x), note(7); break;
  }
}

OPAQUE uint32_t interpret(const uint8_t *code, uint32_t value) {
  static const void *const steps[] = {&&add, &&turn, &&flip, &&stop};
  goto *steps[*code++ % 3];
add: value += 9; goto *steps[*code++ % 4];
turn: value = value << 3 | value >> 29; goto *steps[*code++ % 4];
flip: value = ~value; goto *(value & 4 ? &&add : &&stop);
stop: return value;
}

struct Small { uint8_t a, b, c; };
struct Big { int64_t first; uint16_t rest[21]; };
struct Floats { float x, y, z; };

OPAQUE void variadic(const char *kinds, ...) {
  va_list list, again;
  va_start(list, kinds);
  va_copy(again, list);
  for (; *kinds; kinds++)
    if (*kinds == 'i') note(va_arg(list, int));
    else if (*kinds == 'l') NOTE(va_arg(list, int64_t));
    else if (*kinds == 'd') NOTE(va_arg(list, double));
    else note(va_arg(list, struct Big).rest[20]);
  note(va_arg(again, int));
  va_end(again), va_end(list);
}

OPAQUE struct Big by_value(int8_t x, struct Small small, int64_t y, struct Big big, struct Floats floats, uint16_t z) {
  big.first ^= y, big.rest[small.b % 21] += x + z + (int)(floats.x + floats.z);
  return big;
}

OPAQUE uint32_t odd(uint32_t steps, uint32_t value);
OPAQUE uint32_t even(uint32_t steps, uint32_t value) { return steps == 0 ? value : odd(steps - 1, value * 3); }
OPAQUE uint32_t odd(uint32_t steps, uint32_t value) { return value & 8 ? even(steps, value + 1) : even(steps / 2, ~value); }

OPAQUE void stack(unsigned size) {
  _Alignas(64) uint8_t aligned[5];
  for (unsigned length = size; length < size + 3; length++) {
    uint16_t variable[length + 1];
    draw_bytes(variable, sizeof variable), draw_bytes(aligned, 5);
    variadic("iiiiiiil", 1, 2, 3, 4, 5, 6, variable[length], (int64_t)aligned[4]);
  }
  note((uintptr_t)aligned % 64);
}

/* Its array lies beyond the reach of the frame pointer. */
OPAQUE void deep_stack(unsigned size, int a, int b, int c, int on_stack) {
  uint8_t array[5000];
  volatile int small = a + b;
  uint16_t variable[size + 1];
  draw_bytes(variable, sizeof variable), draw_bytes(array + 4990, 10);
  variadic("iiiiii", small, c, on_stack, array[4999], variable[size], array[4990]);
}

int main(void) {
  for (int x = -130; x < 260; x++) dense(x), sparse(x), sparse(draw()), narrow(x), letters(x), wide(x);
  wide(INT64_MIN), wide(0x100000001), wide(0xffffffff), wide(0x100000002);
  checkpoint("switch");
  for (int round = 0; round < 20; round++) {
    uint8_t code[40];
    struct Big big;
    draw_bytes(code, 40), draw_bytes(&big, sizeof big);
    code[39] = code[38] = 3;
    note(interpret(code, round)), note(even(round, code[0]));
    struct Big changed = by_value(code[1], (struct Small){1, code[2], 3}, -round, big, (struct Floats){round, 2, 4.5f}, 65000);
    NOTE(changed.first), note_bytes(changed.rest, sizeof big.rest), note_bytes(big.rest, sizeof big.rest);
    variadic("ildsdil", round, big.first, round / 4.0, big, 0.5, -1, changed.first);
    stack(round), deep_stack(round, 1, code[3], 3, code[4]);
  }
  checkpoint("calls");
  return 0;
}
