// title: A register written twice
// look: The pair r1:0 holds r0, and the load also writes r0 when it steps the address.
// error: double-write
// view: packets
{ r1:0 = combine(r2,r3)
  r4 = memw(r0++#4) }
