// Atomics of OpenCL 2.0, in LDS and in global memory.
kernel void compact(global const float *in, global float *out, global atomic_uint *total) {
  local atomic_uint kept;
  local uint start;
  if (get_local_id(0) == 0) atomic_store(&kept, 0);
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  float value = in[get_global_id(0)];
  uint place = value > 0 ? atomic_fetch_add_explicit(&kept, 1, memory_order_relaxed) : 0;
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) start = atomic_fetch_add(total, atomic_load(&kept));
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  if (value > 0) out[start + place] = value;
}
