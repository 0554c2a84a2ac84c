// Lights the pixels of an image by their normals, which lie three floats apart.
kernel void shade(global uchar *pixels, global const float *normals, global const short *tints, float3 lamp) {
  size_t at = get_global_id(0);
  float3 normal = fast_normalize(vload3(at, normals));
  float light = smoothstep(0.1f, 0.9f, dot(normal, lamp) / distance(normal, lamp)) * sign(normal.z);
  float4 colour = convert_float4(vload4(at, pixels)) * light + convert_float4(vload4(at, tints));
  vstore4(convert_uchar4_sat_rte(select(colour, (float4)(0.f), isnan(colour))), at, pixels);
}
