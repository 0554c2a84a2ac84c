// Virtual calls, templates in comdats, member pointers, lambdas and static constructors.
#include "runtime.h"

struct Shape {
  virtual uint32_t area() const { return 1; }
};

struct Named {
  uint16_t number = draw();
  virtual uint32_t label(uint32_t base) const { return base + number; }
};

template <int Sides> struct Polygon : Shape, Named {
  uint32_t side = draw() % 1000;
  uint32_t area() const override { return side * side / Sides; }
  uint32_t label(uint32_t base) const override { return Named::label(base) * Sides + side; }
};

struct Scope {
  uint32_t value;
  ~Scope() { note(value); }
};

template <class Item, class Less> OPAQUE void sort(Item *items, int count, Less less) {
  for (int end = 1; end < count; end++)
    for (int at = end; at > 0 && less(items[at], items[at - 1]); at--) {
      Item moved = items[at];
      items[at] = items[at - 1], items[at - 1] = moved;
    }
}

inline OPAQUE uint32_t &calls() {
  static uint32_t count;
  return count;
}

OPAQUE Scope enter(const Named &named, uint32_t (Named::*method)(uint32_t) const) { return {(named.*method)(calls()++)}; }

Polygon<3> triangle;
Polygon<7> heptagon;

int main() {
  Shape plain;
  const Shape *shapes[] = {&heptagon, &plain, &triangle};
  sort(shapes, 3, [](const Shape *x, const Shape *y) { return x->area() < y->area(); });
  for (const Shape *shape : shapes) note(shape->area());
  int64_t numbers[12], pivot = draw();
  draw_bytes(numbers, sizeof numbers);
  sort(numbers, 12, [&](int64_t x, int64_t y) { return (x ^ pivot) > (y ^ pivot); });
  note_bytes(numbers, sizeof numbers);
  {
    Scope outer = enter(triangle, &Named::label), inner = enter(heptagon, &Named::label);
  }
  checkpoint("classes");
  return 0;
}
