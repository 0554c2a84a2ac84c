// test: compile
// PACKETS: 1
static inline int swap_in(int *slot, int value)
{
    int old;
    asm volatile("{ %0 = memw(%1+#0)\n"
                 "  memw(%1+#4) = %2 }" : "=r"(old) : "r"(slot), "r"(value) : "memory");
    return old;
}
