// title: An extender takes the last word
// look: Each large constant takes a word of its own. With r1, r2 and r3 instead, a duplex makes it fit.
// error: packet-full
// view: packets
{ r11 = #0x12345678
  r12 = #100000
  r13 = #5 }
