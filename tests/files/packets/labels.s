// test: check
start:
1:      { jump .Lahead }
1:      { jump 1b }
.Lahead:
start:                           // error[duplicate-symbol]: `start` is defined twice
        { jump 1f }              // warning[undefined-label]: no label `1:` after
        { jump 2b }              // warning[undefined-label]: no label `2:` before
        { r0 = ##.Ltable+4 }     // warning[undefined-label]: `.Ltable`
        .word .Lcase - start     // warning[undefined-label]: `.Lcase`
        { r0 = ##.Lsize; call elsewhere }
.set .Lsize, 4

#define PASTE(a, b) a ## b
#define LABEL(n) PASTE(line, n)
LABEL(__LINE__): nop
LABEL(__LINE__): nop
LABEL(__COUNTER__): nop
LABEL(__COUNTER__): nop

.macro unique
.Lwait\@: { jump .Lwait\@ }
.endm
unique
unique

.glob start                      // error[bad-directive]: `.globl`
.warning "mind the gap"          // warning[bad-directive]: mind the gap
.macro limit n
.error "\n is too much"          // error[bad-directive]: 9 is too much
.endm
limit 9
