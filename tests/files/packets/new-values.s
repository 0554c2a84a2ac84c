// test: check
{ if (p2.new) r1 = #1 }                                  // error[new-predicate]: nothing in this packet writes it
{ p3 = sp2loop0(f,#1); if (p3.new) r1 = #1 }             // error[new-predicate]: written too late
{ p3:0 = r0; if (p0.new) r1 = #1 }                       // error[new-predicate]: writes `p3:0`
{ if (!p0) r2 = #1; if (p0) memb(r1) = r2.new }          // error[new-value]: written only if `p0` is false
{ r3 = memw(r2++#4); memw(r1) = r2.new }                 // error[new-value]: updated address
{ r2 = sfmpy(r3,r4); if (cmp.gt(r2.new,#0)) jump:t f }   // error[new-value]: floating-point
{ vmem(r1+#0) = vtmp.new }                               // error[new-value]: no `vgather`
{ v3:0.w = vrmpyz(v7.b,r4.ub); vmem(r1) = v3.new }       // error[new-value]: only a part
{ if (p0) r2 = #1; if (p0) memb(r1) = r2.new }
{ v1:0 = vcombine(v2,v3); vmem(r1) = v1.new }
{ vtmp.w = vgather(r0,m0,v1.w).w; vmem(r1+#0) = vtmp.new }
f:
