// title: Three want two slots
// look: Multiplies and shifts run only in slots 2 and 3. The fix splits the packet and keeps the read of r0 before its write.
// error: slot-conflict
// view: packets
{ r0 = mpyi(r1,r2)
  r3 = asl(r4,#2)
  r5 = mpyi(r0,r7) }
