// test: check
.set STRIDE, 4 * 8
.equ .Lshift, STRIDE - 1
.section ".text.hot", "ax", @progbits
.ascii "a string with } and ; and // in it"
{ r0 = asl(r1,#.Lshift) }
{ r0 = asl(r1,#STRIDE) }         // error[out-of-range]: `#STRIDE` is 32

.macro copy to, from=r1
  { r\to = \from; r7 = #0 }      // error[double-write]: `r7` is written twice
.Lcopy\@:
.endm
copy 2
copy 3, r4
copy 7 from=r0
copy 7

.macro countdown n
  .if \n == 0
    .exitm
  .endif
  { r0 = asl(r0,#\n) }
  countdown (\n-1)
.endm
countdown 5

.set at, 0
.rept 3
  { memw(r0+#at) = #0 }          // error[out-of-range]: `#at` is 256
  .set at, at + 128
.endr
.irp n, 0, 1
  { p\n = cmp.eq(r\n,#0) }
.endr
.ifdef NOTHING
  nonsense
.else
  nop
.endif
