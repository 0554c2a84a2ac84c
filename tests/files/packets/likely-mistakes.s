// test: check
.globl wrong_end
wrong_end:
        { loop1(1f,#4) }
1:      { loop0(2f,#4) }
2:      { r0 = add(r0,#1) }:endloop0
        { r1 = add(r1,#1) }:endloop0          // warning[loop-mismatch]: `loop1` is closed by `endloop0`
        { jumpr r31 }

// The inner loop ends on two paths, and is set up again for the next trip of the outer one.
.globl two_ends
two_ends:
        { loop1(1f,#4) }
        { loop0(1f,#4) }
1:      { if (p0) jump 2f }
        { nop }:endloop0
        { jump 3f }
2:      { nop }:endloop0
3:      { loop0(1b,#4) }:endloop1
        { jumpr r31 }

.globl forgot_new
forgot_new:
        { p0 = cmp.eq(r0,#0); if (p0) r1 = #1 }       // warning[old-predicate]: `p0` is read without `.new`
        { p0 = cmp.eq(r0,#1); if (p0) r1 = #2 }
        { p1 = cmp.eq(r0,#0); r1 = mux(p1,r2,r3) }    // warning[old-predicate]: a later packet
        { r4 = p2; p2 = r5 }
1:      { p3 = cmp.gt(r0,#0); if (p3) jump 1b }       // warning[old-predicate]: `p3`
        { jumpr r31 }

.globl pipelined
pipelined:
        { loop0(1f,r2) }
1:      { p0 = cmp.gt(r3,#0); if (p0) memw(r0++#4) = r3 }:endloop0
2:      { p1 = cmp.gt(r3,#0); if (p1) memw(r0++#4) = r3 }
        { if (p0) jump 2b }
        { call sets_a_predicate }
        { p2 = cmp.gt(r3,#0); if (p2) jumpr r31 }
        { jumpr r31 }

// A second entry point does not forget what the first has set.
.globl first_entry
.globl second_entry
first_entry:
        { p0 = cmp.eq(r0,#0) }
second_entry:
        { p0 = cmp.eq(r1,#0); if (p0) jumpr r31 }
