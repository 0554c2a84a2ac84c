// title: A legal loop
// look: Each packet shows its slots. Look for the extender, the duplex, the compound and the `.new` links.
// view: packets
#define PTR   r0
#define COUNT r1
#define SUM   r3

biased_sum:
  { p0 = cmp.gt(COUNT,#0)
    if (!p0.new) jump:nt .Ldone
    SUM = ##100000 }
  { loop0(.Lloop,COUNT) }
.Lloop:
  { r2 = memw(PTR+#0) }
  { SUM = add(SUM,r2)
    memw(PTR++#4) = SUM.new }:endloop0
.Ldone:
  { r0 = SUM
    jumpr lr }
