// A product of matrices of halves. Four waves share tiles in LDS, and each keeps four accumulators.
// `LANES` must be defined as the size of a wave.
template <class T, int N> using vector = T __attribute__((ext_vector_type(N)));
using half = _Float16;

#ifdef __GFX11__
constexpr int SIDE = 16, FACTORS = 16;
#if LANES == 32
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#else
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w64
#endif
#else
constexpr int SIDE = 32, FACTORS = 4;
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0)
#endif

constexpr int ROWS = 4 * SIDE, SUMS = SIDE * SIDE / LANES, DEPTH = SIDE == 16 ? 16 : 8;
using Factors = vector<half, FACTORS>;

static __attribute__((device)) void synchronize() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void
tiled_product(vector<float, SUMS> *__restrict c, const Factors *__restrict a, const Factors *__restrict b, int steps) {
  constexpr int PIECES = DEPTH / FACTORS;
  __attribute__((shared)) Factors left[ROWS * PIECES], right[ROWS * PIECES];
  int id = __builtin_amdgcn_workitem_id_x(), wave = id / LANES, lane = id % LANES;
  vector<float, SUMS> sums[2][2] = {};
  for (int step = 0; step < steps; step++) {
    if (id < ROWS * PIECES) {
      left[id] = a[step * ROWS * PIECES + id];
      right[id] = b[step * ROWS * PIECES + id];
    }
    synchronize();
    int piece = lane % SIDE * PIECES + lane / SIDE % PIECES;
    for (int i = 0; i < 2; i++)
      for (int j = 0; j < 2; j++)
        sums[i][j] = MULTIPLY_ADD(left[(wave / 2 * 2 + i) * SIDE * PIECES + piece],
                                  right[(wave % 2 * 2 + j) * SIDE * PIECES + piece], sums[i][j]);
    synchronize();
  }
  for (int tile = 0; tile < 4; tile++)
    c[id * 4 + tile] = sums[tile / 2][tile % 2];
}
