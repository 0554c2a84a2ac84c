/* All that a test program may call, besides memcpy, memmove, memset and memcmp. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The same sequence on every machine, rich in zeros, ones and values near the ends of their range. */
uint32_t draw(void);
void draw_bytes(void *to, uint32_t size);
/* Adds to a checksum, which `checkpoint` prints. */
void note(uint32_t value);
void note_bytes(const void *data, uint32_t size);
void checkpoint(const char *name);

#ifdef __cplusplus
}
#endif

#define OPAQUE __attribute__((noinline))
#define NOTE(value) ({ __typeof__(value) noted = (value); note_bytes(&noted, sizeof noted); })
