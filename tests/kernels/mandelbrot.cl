// Doubles, a grid of two dimensions, and a loop that lanes leave one by one.
kernel void mandelbrot(global ushort *out, double2 corner, double step, ushort limit) {
  size_t column = get_global_id(0), row = get_global_id(1);
  double2 c = corner + (double2)(column, row) * step, z = 0;
  ushort trips = 0;
  while (trips < limit && dot(z, z) < 4) {
    z = (double2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    trips++;
  }
  out[row * get_global_size(0) + column] = trips;
}
