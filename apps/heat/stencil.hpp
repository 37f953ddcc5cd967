#pragma once

#include <bsp/core/function_ref.hpp>
#include <bsp/grid/grid.hpp>

// One explicit time step, in two parts, so that the ghosts can travel during the first. Both return
// the number of points that they have computed.
namespace apps::heat {

/// The time step divided by the squared grid spacing. The scheme is stable up to 1 / (2 D).
template <std::size_t D>
inline constexpr double diffusion_number = D == 2 ? 0.2 : 0.15;
template <std::size_t D>
inline constexpr double flops_per_point = (2 * D) + 2;
inline constexpr double bytes_per_point = 16;

/// The next value at a point, from any view of the present ones.
template <class View>
constexpr double diffused(const View& u, bsp::Index i, bsp::Index j) {
  constexpr double r = diffusion_number<2>;
  return ((1 - (4 * r)) * u(i, j)) + (r * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)));
}
template <class View>
constexpr double diffused(const View& u, bsp::Index i, bsp::Index j, bsp::Index k) {
  constexpr double r = diffusion_number<3>;
  return ((1 - (6 * r)) * u(i, j, k)) + (r * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) +
                                              u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1)));
}

/// The points that read no ghost. Calls `now_and_then` about every 50 microseconds.
template <std::size_t D>
std::size_t diffuse_interior(const bsp::Grid<D>& grid, const bsp::Field<double, D>& now,
                             bsp::Field<double, D>& next, bsp::FunctionRef<void()> now_and_then);
/// All others.
template <std::size_t D>
std::size_t diffuse_boundary(const bsp::Grid<D>& grid, const bsp::Field<double, D>& now,
                             bsp::Field<double, D>& next);

}  // namespace apps::heat
