// title: A .new value that is not there
// look: Half of a pair is not passed on within a packet. The fix moves the store to the next one.
// error: new-value
// view: packets
{ r3:2 = mpy(r4,r5)
  memw(r1+#0) = r2.new }
