// The hidden arguments behind blockDim and gridDim, an exchange between lanes, and an atomic addition of floats.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))

__device__ static float from_lane(float value, int lane) {
  return __builtin_bit_cast(float, __builtin_amdgcn_ds_bpermute(4 * lane, __builtin_bit_cast(int, value)));
}

extern "C" __global__ void warp_sum(const float *in, float *total, unsigned count) {
  unsigned first = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x();
  float sum = 0;
  for (unsigned i = first + __builtin_amdgcn_workitem_id_x(); i < count; i += __builtin_amdgcn_grid_size_x()) sum += in[i];
  int lane = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  for (int distance = 16; distance > 0; distance /= 2) sum += from_lane(sum, lane ^ distance);
  if (lane == 0) __hip_atomic_fetch_add(total, sum, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
