// Vectors of bytes, conversions and clamping.
kernel void blend(global uchar4 *out, global const uchar4 *front, global const uchar4 *back, float share, uint count) {
  size_t i = get_global_id(0);
  if (i >= count) return;
  float4 mixed = mix(convert_float4(back[i]), convert_float4(front[i]), share);
  out[i] = convert_uchar4(clamp(mixed, 0.0f, 255.0f));
}
