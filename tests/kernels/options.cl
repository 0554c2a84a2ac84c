// The math functions, in a helper that is not inlined by clang.
__attribute__((noinline)) static float normal(float x) {
  float t = 1 / (1 + 0.2316419f * fabs(x));
  float tail = exp(-0.5f * x * x) * t * mad(t, mad(t, 0.9373f, -0.1202f), 0.4362f) * rsqrt(6.2831853f);
  return x < 0 ? tail : 1 - tail;
}

kernel void options(global float *price, global const float *spot, float strike, float years) {
  size_t i = get_global_id(0);
  float d = log(spot[i] / strike) / sqrt(years);
  price[i] = spot[i] * normal(d) - strike * pow(0.98f, years) * normal(d - native_sqrt(years)) + sin(d) * cos(d);
}
