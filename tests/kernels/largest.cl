// LDS that is sized at launch, barriers, and an atomic of OpenCL 1.2.
kernel void largest(global const int *in, volatile global int *result, local int *shared) {
  uint own = get_local_id(0);
  shared[own] = in[get_global_id(0)];
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < reach) shared[own] = max(shared[own], shared[own + reach]);
  }
  if (own == 0) atomic_max(result, shared[0]);
}
