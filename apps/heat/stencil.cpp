#include "heat/stencil.hpp"

namespace apps::heat {
namespace {

using bsp::Index;

// Out of line, so that every caller runs the same machine code.
template <std::size_t D>
[[gnu::noinline]] void diffuse(const bsp::Box<D>& box, bsp::FieldView<const double, D> u,
                               bsp::FieldView<double, D> next) {
  box.for_each([&](auto... point) { next(point...) = diffused(u, point...); });
}

}  // namespace

template <std::size_t D>
std::size_t diffuse_interior(const bsp::Grid<D>& grid, const bsp::Field<double, D>& now,
                             bsp::Field<double, D>& next, bsp::FunctionRef<void()> now_and_then) {
  constexpr Index points_between_calls = 100'000;
  const bsp::Box<D> interior = grid.interior();
  if (interior.empty()) return 0;
  const Index thickness =
      1 + (points_between_calls * interior.extent(0) / static_cast<Index>(interior.size()));
  for (bsp::Box<D> band = interior; band.first[0] < interior.end[0]; band.first[0] = band.end[0]) {
    if (band.first[0] != interior.first[0]) now_and_then();
    band.end[0] = std::min(band.first[0] + thickness, interior.end[0]);
    diffuse(band, now.view(), next.view());
  }
  return interior.size();
}

template <std::size_t D>
std::size_t diffuse_boundary(const bsp::Grid<D>& grid, const bsp::Field<double, D>& now,
                             bsp::Field<double, D>& next) {
  std::size_t points = 0;
  for (const bsp::Box<D>& box : grid.boundary()) {
    diffuse(box, now.view(), next.view());
    points += box.size();
  }
  return points;
}

template std::size_t diffuse_interior(const bsp::Grid<2>&, const bsp::Field<double, 2>&,
                                      bsp::Field<double, 2>&, bsp::FunctionRef<void()>);
template std::size_t diffuse_interior(const bsp::Grid<3>&, const bsp::Field<double, 3>&,
                                      bsp::Field<double, 3>&, bsp::FunctionRef<void()>);
template std::size_t diffuse_boundary(const bsp::Grid<2>&, const bsp::Field<double, 2>&,
                                      bsp::Field<double, 2>&);
template std::size_t diffuse_boundary(const bsp::Grid<3>&, const bsp::Field<double, 3>&,
                                      bsp::Field<double, 3>&);

}  // namespace apps::heat
