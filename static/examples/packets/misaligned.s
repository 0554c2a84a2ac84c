// title: An offset that llvm-mc gets wrong
// look: A word offset is stored divided by 4. llvm-mc accepts this and loads from offset 4.
// error: misaligned
// view: packets
{ r1 = memw(r2+#6)
  r3 = add(r3,#1) }
