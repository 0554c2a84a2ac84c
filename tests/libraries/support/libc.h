/* The part of the C library that the measured libraries need. It stands for every standard header that they include. */
#pragma once
#include "runtime.h"

void *malloc(size_t size);
void *realloc(void *old, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *first, const void *second, size_t size);

#define free(block) ((void)(block))
#define abs __builtin_abs
#define fabs __builtin_fabs
#define assert(condition) ((void)0)
#define static_assert _Static_assert
