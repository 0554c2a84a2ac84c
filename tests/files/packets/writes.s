// test: check
{ r5:4 = combine(r2,r3); r4 = #1 }       // error[double-write]: first write, as a part of `r5:4`
{ r1 = memw(r1++#4) }                    // error[double-write]: second write, which updates the address
{ call f; r31 = #1 }                     // error[double-write]: without naming it
{ if (p1) r1 = #1; r1 = #2 }             // error[double-write]: first write, if `p1` is true
{ if (!p1) r1 = #1; if (!p1) r1 = #2 }   // error[double-write]: `r1` is written twice
{ if (p0) r1 = #1; if (p2) r1 = #3; if (!p0) r1 = #2 } // error[double-write]: three times
{ usr = r1; r2 = add(r3,r4):sat }        // error[double-write]: may set the overflow bit
{ p3:0 = r2; p1 = cmp.eq(r1,#1) }        // error[double-write]: writes all four predicates
{ r1,p1 = sfrecipa(r2,r3); p1 = r4 }     // error[double-write]: late in the pipeline
{ c9:8 = r1:0 }                          // error[read-only]: this pair holds `pc`
{ lc1 = r0 }:endloop1                    // error[loop-end]: `lc1` is written in the last packet
{ lc1 = r0 }:endloop0
{ p2 = cmp.gt(r0,#0); p2 = cmp.gt(r1,#0) }
{ if (p0) r1:0 = r3:2; if (!p0) r0 = #2 }
{ r1 = add(r2,r3):sat; r4 = sub(r2,r3):sat }
