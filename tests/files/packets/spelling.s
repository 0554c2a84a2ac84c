// test: check --cpu hexagonv60
{ r1 = sbu(r2,r3) }              // error[unknown-instruction]: `Rd = sub(Rs,Rt)`
{ r1 = mpyi(r2,r3):sat }         // error[unknown-instruction]: `Rd = mpyi(Rs,Rt)`
{ r1:0 = memw(r2) }              // error[wrong-operand]: expected a general register, found `r1:0`
{ r2:1 = combine(r4,r5) }        // error[wrong-operand]: no register pair `r2:1`
{ p4 = cmp.eq(r1,r2) }           // error[wrong-operand]: from `p0` to `p3`
{ v0 = valign(v1,v2,r9) }        // error[wrong-operand]: one of `r0` to `r7`
{ r1 = mask(#3,#4) }             // error[other-core]: needs v66 or later, and the core is v60
{ r1:0 = cmpyiw(r3:2,r5:4) }     // error[other-core]: needs v67t or v71t
{ r1 = framekey }                // error[other-core]: v62 or later
{ v0:1 = vcombine(v2,v3) }       // error[other-core]: v67 or later
{ nop }:mem_noshuf               // error[other-core]: v65 or later
{ nop }:endloop2                 // error[unknown-instruction]: cannot end in `:endloop2`
{ r1 = add(r2,#4+) }             // error[bad-expression]: found `)`
}                                // error[unmatched-brace]: closes no packet
{ trap1(#3); r0 = #1 }
{ R1:0 = MEMD ( SP + #8 ) ; LR:FP = r3:2 }
r1=memw(r2<<#2+##table)
vwhist: 1: .L.2: jump 1b
