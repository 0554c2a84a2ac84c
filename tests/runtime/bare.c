/* What the C library and the compiler's support library give the host: start-up, system calls and arithmetic. */
#include "runtime.h"

int main(void);
void leave(int status);
extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);

static void set_thread_pointer(void);

void _start(void) {
  set_thread_pointer();
  for (__auto_type constructor = __init_array_start; constructor < __init_array_end; constructor++) (*constructor)();
  leave(main());
}

void abort(void) { leave(134); }

void *memmove(void *to, const void *from, size_t size) {
  for (size_t done = 0; done < size; done++) {
    size_t at = to < from ? done : size - 1 - done;
    ((volatile char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}

void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }

void *memset(void *to, int byte, size_t size) {
  while (size) ((volatile char *)to)[--size] = byte;
  return to;
}

int memcmp(const void *first, const void *second, size_t size) {
  const uint8_t *x = first, *y = second;
  for (; size; size--, x++, y++)
    if (*x != *y) return *x - *y;
  return 0;
}

int bcmp(const void *first, const void *second, size_t size) { return memcmp(first, second, size); }

static uint64_t divide(uint64_t rest, uint64_t divisor) {
  uint64_t quotient = 0;
  for (int bit = 63; bit >= 0; bit--)
    if (rest >> bit >= divisor) rest -= divisor << bit, quotient |= 1ull << bit;
  return quotient;
}

static uint64_t magnitude(int64_t x) { return x < 0 ? -(uint64_t)x : x; }

static int64_t divide_signed(int64_t x, int64_t y) {
  uint64_t quotient = divide(magnitude(x), magnitude(y));
  return (x ^ y) < 0 ? -quotient : quotient;
}

/* Room for the thread-local variables of a program, which must start as zero. */
static _Alignas(64) char thread_area[512];

#ifdef __hexagon__

static void set_thread_pointer(void) { __asm__ volatile("ugp = %0" : : "r"(thread_area + sizeof thread_area)); }

#define ENTRY(name, code) ".globl " name "\n" name ": " code "\n"
#define PAIRS(EACH) EACH(27, 26, -48) EACH(25, 24, -40) EACH(23, 22, -32) EACH(21, 20, -24) EACH(19, 18, -16) EACH(17, 16, -8)
#define SAVE(high, low, at) ENTRY("__save_r16_through_r" #high, "memd(fp+#" #at ") = r" #high ":" #low)
#define RELOAD(high, low, at, end) ENTRY("__restore_r16_through_r" #high end, "r" #high ":" #low " = memd(fp+#" #at ")")
#define RETURN(high, low, at) RELOAD(high, low, at, "_and_deallocframe")
#define LEAVE(high, low, at) RELOAD(high, low, at, "_and_deallocframe_before_tailcall")

__asm__(ENTRY("write", "r6 = #64\n trap0(#1)\n jumpr lr") ENTRY("leave", "r6 = #93\n trap0(#1)")
        PAIRS(SAVE) "jumpr lr\n" PAIRS(RETURN) "dealloc_return\n" PAIRS(LEAVE) "{ deallocframe\n jumpr lr }\n");

#define DIVISIONS(size, Signed, Unsigned)                                                       \
  Unsigned __hexagon_udiv##size(Unsigned x, Unsigned y) { return divide(x, y); }                \
  Unsigned __hexagon_umod##size(Unsigned x, Unsigned y) { return x - y * divide(x, y); }        \
  Signed __hexagon_div##size(Signed x, Signed y) { return divide_signed(x, y); }                \
  Signed __hexagon_mod##size(Signed x, Signed y) { return x - (Unsigned)y * divide_signed(x, y); }
DIVISIONS(si3, int32_t, uint32_t)
DIVISIONS(di3, int64_t, uint64_t)

void *__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void *to, const void *from, size_t size) {
  return memcpy(to, from, size);
}

/* Right only for a divisor and a quotient that are normal numbers, or a dividend of zero. */
double __hexagon_divdf3(double x, double y) {
  union { double value; uint64_t bits; } top = {x}, bottom = {y}, scale;
  uint64_t hidden = 1ull << 52, rest = top.bits % hidden + hidden, divisor = bottom.bits % hidden + hidden, digits = 0;
  for (int count = 0; count < 60; count++, rest *= 2) {
    digits *= 2;
    if (rest >= divisor) rest -= divisor, digits++;
  }
  scale.bits = ((top.bits >> 52) - (bottom.bits >> 52) + 1023) << 52;
  return x == 0 ? x * y : (double)(digits | (rest != 0)) * 0x1p-59 * scale.value;
}

float __hexagon_divsf3(float x, float y) { return x / y; }
double __hexagon_adddf3(double x, double y) { return x + y; }
double __hexagon_subdf3(double x, double y) { return x - y; }
double __hexagon_muldf3(double x, double y) { return x * y; }

#else

#define NAKED __attribute__((naked))
#define SOFT __attribute__((pcs("aapcs")))

NAKED long write(int file, const void *data, size_t size) { __asm__("mov ip, r7\n mov r7, #4\n svc #0\n mov r7, ip\n bx lr"); }
NAKED void leave(int status) { __asm__("mov r7, #1\n svc #0"); }
NAKED static void set_tls(void *area) { __asm__("mov ip, r7\n ldr r7, =0xf0005\n svc #0\n mov r7, ip\n bx lr"); }
static void set_thread_pointer(void) { set_tls(thread_area); }
NAKED void *__aeabi_read_tp(void) { __asm__("mrc p15, #0, r0, c13, c0, #3\n bx lr"); }
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}

/* Vectors are how C can return a quotient and a remainder in core registers. */
typedef uint32_t Words __attribute__((vector_size(8)));
typedef uint64_t Pairs __attribute__((vector_size(16)));

SOFT Words __aeabi_uidivmod(uint32_t x, uint32_t y) { return (Words){divide(x, y), x - y * divide(x, y)}; }
SOFT Words __aeabi_idivmod(int32_t x, int32_t y) { return (Words){divide_signed(x, y), x - y * divide_signed(x, y)}; }
SOFT Pairs __aeabi_uldivmod(uint64_t x, uint64_t y) { return (Pairs){divide(x, y), x - y * divide(x, y)}; }
SOFT Pairs __aeabi_ldivmod(int64_t x, int64_t y) { return (Pairs){divide_signed(x, y), x - (uint64_t)y * divide_signed(x, y)}; }
uint32_t __aeabi_uidiv(uint32_t x, uint32_t y) { return divide(x, y); }
int32_t __aeabi_idiv(int32_t x, int32_t y) { return divide_signed(x, y); }

/* Converts the leading 32 bits, whose lowest stands for all that follow. */
SOFT float __aeabi_ul2f(uint64_t x) {
  float scale = 1;
  for (; x >> 32; scale *= 2) x = x >> 1 | (x & 1);
  return (uint32_t)x * scale;
}

SOFT double __aeabi_ul2d(uint64_t x) { return (double)(uint32_t)x + 4294967296.0 * (uint32_t)(x >> 32); }
SOFT float __aeabi_l2f(int64_t x) { return __aeabi_ul2f(magnitude(x)) * (x < 0 ? -1 : 1); }
SOFT double __aeabi_l2d(int64_t x) { return __aeabi_ul2d(magnitude(x)) * (x < 0 ? -1 : 1); }

/* Serves for signed results too. */
SOFT uint64_t __aeabi_d2ulz(double x) {
  union { double value; uint64_t bits; } raw = {x};
  int exponent = (int)(raw.bits >> 52 & 2047) - 1023;
  uint64_t whole = exponent < 0 || exponent > 63 ? 0 : (raw.bits << 11 | 1ull << 63) >> (63 - exponent);
  return x < 0 ? -whole : whole;
}

SOFT int64_t __aeabi_d2lz(double x) { return __aeabi_d2ulz(x); }
SOFT int64_t __aeabi_f2lz(float x) { return __aeabi_d2ulz(x); }
SOFT uint64_t __aeabi_f2ulz(float x) { return __aeabi_d2ulz(x); }

/* Code without a floating-point unit calls these. QEMU has a unit, so they can use it. */
#define SOFT_FLOAT(T, t) \
  SOFT T __aeabi_##t##add(T x, T y) { return x + y; } \
  SOFT T __aeabi_##t##sub(T x, T y) { return x - y; } \
  SOFT T __aeabi_##t##mul(T x, T y) { return x * y; } \
  SOFT T __aeabi_##t##div(T x, T y) { return x / y; } \
  SOFT int __aeabi_##t##cmpeq(T x, T y) { return x == y; } \
  SOFT int __aeabi_##t##cmplt(T x, T y) { return x < y; } \
  SOFT int __aeabi_##t##cmple(T x, T y) { return x <= y; } \
  SOFT int __aeabi_##t##cmpgt(T x, T y) { return x > y; } \
  SOFT int __aeabi_##t##cmpge(T x, T y) { return x >= y; } \
  SOFT int __aeabi_##t##cmpun(T x, T y) { return x != x || y != y; } \
  SOFT int32_t __aeabi_##t##2iz(T x) { return x; } \
  SOFT uint32_t __aeabi_##t##2uiz(T x) { return x; } \
  SOFT T __aeabi_i2##t(int32_t x) { return x; } \
  SOFT T __aeabi_ui2##t(uint32_t x) { return x; }
SOFT_FLOAT(float, f)
SOFT_FLOAT(double, d)
SOFT double __aeabi_f2d(float x) { return x; }
SOFT float __aeabi_d2f(double x) { return x; }

#endif
