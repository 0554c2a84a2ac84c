// Each row of 16 lanes adds up its dot products of bytes.
kernel void row_sums(global int *sums, global const uint *a, global const uint *b) {
  uint id = __builtin_amdgcn_workitem_id_x();
  int sum = __builtin_amdgcn_udot4(a[id], b[id], 0, false);
  sum = __builtin_amdgcn_udot4(sum, b[id + 1], sum, true);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x111, 15, 15, false);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x112, 15, 15, true);
  sum += __builtin_amdgcn_mov_dpp(sum, 0x1b, 15, 3, false);
  sums[id] = __builtin_amdgcn_readlane(sum, 15) + sum;
}
