// Division of 64-bit integers, and an argument that is a structure.
typedef struct {
  ulong modulus;
  uchar rounds;
  short bias;
} Settings;

kernel void powers(global ulong *values, Settings settings) {
  size_t i = get_global_id(0);
  ulong value = values[i];
  for (uchar round = 0; round < settings.rounds; round++) value = (value * value + settings.bias) % settings.modulus;
  values[i] = (long)value / (long)(i + 1) + popcount(value) + rotate(value, (ulong)i);
}
