// test: check
#include <asm/registers.h>         // note[missing-include]: <asm/registers.h>
#ifndef FRAME
#error "needs FRAME"
#endif
ENTRY(resume)                      // note[not-checked]: `ENTRY`
{ r0 = memw(thread+#8) }           // note[not-checked]: `thread`
{ r0 = asl(r1,#page_shift) }       // note[not-checked]: `page_shift`
{ r0 = memw(r1+#offset_of(pc)) }   // note[not-checked]: `offset_of`
{ r8 = #a; r9 = #b; r10 = #c }     // note[not-checked]: `a`
{ r8 = ##a; r9 = ##b; r10 = ##c }  // error[packet-full]: six words
{ r0 = #a; r0 = #b }               // error[double-write]: `r0`
{ r0 = sgp }                       // note[not-checked]: `sgp`
{ max = add(r1,r2) }               // note[not-checked]: `max`
{ v0 = #nothing }                  // note[not-checked]: `nothing`
{ r0 = add(r1,4) }                 // error[unknown-instruction]: no instruction
.save_all                          // note[not-checked]: may be a macro
.set MASK, BIT(3)
.ifndef frame_size
.error "needs frame_size"          // note[not-checked]: needs frame_size
.endif
#if __HEXAGON_ARCH__ < 73
#error "too old"                   // error[bad-directive]: too old
#endif
{ jump .Lmade_by_a_macro }
