// test: compile
#include <stdint.h>

uint32_t twice(uint32_t x) // error[unknown-input]: -emit-llvm
{
    return 2 * x;
}
