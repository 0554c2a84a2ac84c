// Loops that clang vectorizes, each compared with a copy that it may not touch.
#define N 67
#define KERNEL(name, result, start, step)                                                  \
  __attribute__((noinline)) static result name(int n) {                                    \
    result r = start;                                                                      \
    _Pragma("clang loop vectorize_width(8)") for (int i = 0; i < n; i++) step;             \
    return r;                                                                              \
  }                                                                                        \
  __attribute__((noinline, optnone)) static result name##_plain(int n) {                   \
    result r = start;                                                                      \
    for (int i = 0; i < n; i++) step;                                                      \
    return r;                                                                              \
  }

static unsigned char bytes[2 * N];
static short halves[N];
static int words[N];
static float reals[N];
static int out[N];

KERNEL(dot, long long, 0, r += (long long)words[i] * halves[i])
KERNEL(distance, unsigned, 0, r += __builtin_abs(bytes[i] - bytes[N + i]))
KERNEL(largest, short, -32768, r = halves[i] > r ? halves[i] : r)
KERNEL(any_negative, int, 0, r |= reals[i] < 0)
KERNEL(pairs, unsigned, 0, r ^= bytes[2 * i] << 8 | bytes[2 * i + 1])
KERNEL(saturate, int, 0, r += out[i] = bytes[i] + bytes[N + i] > 255 ? 255 : bytes[i] + bytes[N + i])
KERNEL(reverse, int, 0, r += i * (out[i] = words[N - 1 - i] >> 20))
KERNEL(round_down, int, 0, r += out[i] = (int)(reals[i] * 0.5f) / 3)

static volatile int length = N;

// Gives the number of the first kernel that differs, or 0.
int main(void) {
  unsigned state = 1;
  for (int i = 0; i < N; i++) {
    state = state * 1664525 + 1013904223;
    bytes[i] = state >> 24, bytes[N + i] = state >> 13;
    halves[i] = state >> 9, words[i] = state, reals[i] = halves[i];
  }
  int number = 0;
#define COMPARE(name) \
  if (number++, name(length) != name##_plain(length)) return number;
  COMPARE(dot) COMPARE(distance) COMPARE(largest) COMPARE(any_negative)
  COMPARE(pairs) COMPARE(saturate) COMPARE(reverse) COMPARE(round_down)
  return 0;
}
