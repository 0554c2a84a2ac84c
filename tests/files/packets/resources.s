// test: check --snapshot
{ r0 = mpyi(r1,r2); r3 = asl(r4,#2); r5 = clb(r6) }      // error[slot-conflict]: three instructions compete for slots 2 and 3
{ r3 = #1; memw(r1) = r3.new; memw(r2) = r4 }            // error[slot-conflict]: allows no store in slot 1
{ dcinva(r1); r2 = memw(r3) }                            // error[slot-conflict]: only an ALU32 instruction in slot 1
{ vmemu(r1) = v0; r2 = memw(r3) }                        // error[slot-conflict]: takes slot 1 as well
{ r0 = memw(r4); r1 = memw(r5); memw(r6) = r2 }          // error[memory-conflict]: three memory instructions
{ v1 = vmem(r1); v2 = vmem(r2) }                         // error[memory-conflict]: one vector load
{ vhist; v1 = v2 }                                       // error[lane-conflict]: all four lanes
{ r9 = ##table; r10 = add(r1,#70000); r11 = #3 }         // error[packet-full]: the operand holds -32768 to 32767
{ r1 = #1; r2 = #2; r3 = #3; r4 = #4; r5 = #5 }          // error[packet-full]: no slot is left
{ isync }:endloop0                                       // error[solo]: padded with `nop`
{ r1 = memw_locked(r2); r3 = sfadd(r4,r5) }              // error[solo]: integer arithmetic
{ jump f; if (p0) jump f }                               // error[branches]: cannot be the first of two
{ if (p0) jump f; if (p1) jump f; jump f }               // error[branches]: at most two
f:
