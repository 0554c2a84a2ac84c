// test: check --cpu hexagonv69
{ r1 = memh(r2+#3) }                  // error[misaligned]: encodes 2 without a word
{ r1 = lsr(r2,#-3) }                  // error[out-of-range]: takes 0 to 31
{ r1 = memw(gp+#262144) }             // error[out-of-range]: a multiple of 4 from 0 to 262140
{ r1 = and(r2,#0x100000000) }         // error[out-of-range]: more than 32 bits
{ p0 = cmp.ge(r1,#-128) }             // error[out-of-range]: -127 to 127
{ r1 = memw(gp+##x) }                 // error[not-extendable]: cannot take
{ r1 = #1.0 }                         // error[bad-expression]: not a whole number
{ if (p0) r1 = #1; if (p1) r1 = #2 }  // warning[double-write]: may be written twice
{ p0 = r4; if (p0) r1 = #1; if (!p0.new) r1 = #2 }          // warning[double-write]: after this packet
{ v1.tmp = vmem(r1++#1); r1 = #0; v2 = v1 }                 // warning[double-write]: `r1`
{ utimerhi = r1 }                                           // warning[read-only]: counter
{ p0 = r4; if (p0) r2 = #1; if (p0.new) memw(r3) = r2.new } // warning[new-value]: different conditions
{ c5:4 = r1:0; if (p0.new) r2 = #1 }                        // warning[new-predicate]: `p3:0`
{ v1.tmp = vmem(r1+#0); v1:0.w += vmpy(v2.h,v3.h) }         // warning[tmp-result]: accumulated
{ v1.cur = vmem(r1+#0) }              // warning[unused-load]: `v1.cur`
{ r0 = add(sp,##8); r1 = r2 }         // warning[mis-encoded]: no instruction
{ r1 = add(r2 r3) }                   // warning[loose-syntax]: commas
{ v1.tmp = vmem(r1+#0); vhist }
{ r1.l = #-1; r2.h = #HI(0x12345678); p0 = cmpb.eq(r3,#-1) }
