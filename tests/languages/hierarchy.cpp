// Virtual calls and bases, member pointers, templates in comdats, constructors before main, and calls that may throw.
namespace {
int trace;

struct Step {
  int digit;
  explicit Step(int digit) : digit(digit) { trace = trace * 10 + digit; }
  ~Step() { trace = trace * 10 + digit + 4; }
};
} // namespace

struct Shape {
  int corners = 0;
  virtual int area() const { return -1; }
  virtual Shape *self() { return this; }
};
struct Named : virtual Shape {
  char letter = 'n';
  virtual char initial() const { return letter; }
};
struct Sized : virtual Shape {
  long long side = 6;
  int area() const override { return int(side * side); }
};
struct Square final : Named, Sized {
  Square() { corners = 4; }
  char initial() const override { return 's'; }
  Square *self() override { return this; }
};

template <typename T, int N> struct Row {
  T cells[N];
  static inline int made = 0;
  template <typename F> __attribute__((noinline)) Row map(F change) const {
    Row result;
    for (int i = 0; i < N; i++)
      result.cells[i] = change(cells[i]);
    made++;
    return result;
  }
};

template <typename T> __attribute__((noinline)) T opaque(T value) {
  volatile T copy = value;
  return copy;
}

int early = opaque(20) + 1;

__attribute__((noinline)) int guarded(int (*work)(int)) {
  Step outer(1);
  Step inner(2);
  return work(trace);
}

// Gives the number of the first check that fails, or 0.
int main() {
  Square square;
  Shape *shape = opaque<Shape *>(&square);
  if (shape->area() != 36 || shape->self()->corners != 4)
    return 1;
  char (Named::*ask)() const = &Named::initial;
  if ((opaque<Named *>(&square)->*ask)() != 's')
    return 2;
  double factor = opaque(2.5);
  Row<double, 3> row = Row<double, 3>{{1, 2, 4}}.map([=](double cell) { return cell * factor; });
  if (row.cells[2] != 10 || Row<double, 3>::made != 1)
    return 3;
  if (guarded(opaque(+[](int seen) { return seen + 1; })) != 13 || trace != 1265)
    return 4;
  return early == 21 ? 0 : 5;
}
