// Shared memory behind generic pointers, a template, and a variable of the device.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))

extern "C" __device__ unsigned long __ockl_get_local_size(unsigned);

__device__ unsigned long long launches;

template <class T> __device__ __attribute__((noinline)) T mirrored(const T *row, unsigned size, unsigned index) {
  return row[size - 1 - index];
}

extern "C" __global__ void reverse(double *values) {
  extern __shared__ double tile[];
  __shared__ unsigned negatives;
  unsigned own = __builtin_amdgcn_workitem_id_x(), size = __ockl_get_local_size(0);
  tile[own] = values[own];
  negatives = __builtin_popcountll(__builtin_amdgcn_ballot_w64(values[own] < 0));
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  values[own] = mirrored(tile, size, own) + negatives;
  if (own == 0) __atomic_fetch_add(&launches, 1, __ATOMIC_SEQ_CST);
}
