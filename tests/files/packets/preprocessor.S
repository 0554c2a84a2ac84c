// test: check --cpu hexagonv66
/* A comment
   of { two lines */
# if this is not a condition, it is a comment
#define PTR   r4
#define PAIR  r5:4
#define REG(n) r ## n
#define LOAD(dst, offset) \
    dst = memw(PTR+#(offset))
#define TWICE(x) ((x) * 2)
#define ALL(...) { __VA_ARGS__ }
#define ENTRY(name) .globl name; name:
#define SELF SELF

ENTRY(start)
  { LOAD(REG(1), TWICE(TWICE(2)))
    memw(PTR+#0) = REG(1).new }
  { LOAD(r1,                 // error[misaligned]: not a multiple of 4
         TWICE(3)) }
  { PAIR = combine(r0,r1)
    PTR = #0 }                // error[double-write]: `r4` is written twice
  ALL(r0 = add(r1,r2); r3 = ##SELF)
#if defined(PTR) && !defined NOTHING && __HEXAGON_ARCH__ > 65
  { r0 = #1
# ifdef NOTHING
    r0 = #2
# endif
  }
#elif 1 / 0
  nonsense
#else
  nonsense
#endif
#undef PTR
  { r0 = memw(PTR+#0) }       // note[not-checked]: `PTR` is unknown
