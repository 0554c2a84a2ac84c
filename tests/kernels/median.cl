// A private array that is sorted in place, and a table in constant memory.
constant char offsets[7] = {-3, -2, -1, 0, 1, 2, 3};

__attribute__((reqd_work_group_size(64, 1, 1))) kernel void median(global short *out, global const short *in, int taps) {
  size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0) + 3;
  short window[7];
  for (int k = 0; k < taps; k++) {
    short sample = in[i + offsets[k]];
    int at = k;
    for (; at > 0 && window[at - 1] > sample; at--) window[at] = window[at - 1];
    window[at] = sample;
  }
  out[i] = window[taps / 2];
}
