// test: check
int swap_add(int *p, int step, long long wide) {
  int old;
  asm volatile("{ %[old] = memw(%1+#0)\n"
               "  %1 = add(%1,%2) }\n\t"
               "{ %0 = #0; %[old] = #1 }" // error[double-write]: `%[old]` is written twice
               : [old] "=&r"(old), "+r"(p)
               : "r"(step));
  __asm__("%0 = abs(%0); r1:0 = abs(%0)" : "+r"(wide)); // note[not-checked]: `%0`
  return old;
}
