#pragma once

#include <cstdint>
#include <vector>

#include <bsp/runtime/array.hpp>

namespace apps::heat {

/// The heat equation on the unit square with its edge held at 0, by explicit steps on n x n inner
/// points. Each rank has a tile of them, inside a frame that its neighbours fill.
class Plate {
 public:
  /// Starts from sin(pi x) sin(2 pi y), which keeps its shape and decays.
  Plate(bsp::World& world, std::size_t n);

  /// Collective. Cost: one superstep, h = the tile's perimeter.
  void step();

  [[nodiscard]] double time() const { return static_cast<double>(steps_) * time_step(); }

  /// Of this rank's points, how far the worst is from sin(pi x) sin(2 pi y) times `amplitude`.
  [[nodiscard]] double deviation_from(double amplitude) const;
  /// The amplitude by now of the differential equation's solution.
  [[nodiscard]] double analytic_amplitude() const;

  /// The time step over the squared spacing. The steps are stable up to 1/4.
  static constexpr double courant = 0.2;

 private:
  /// The tile along one axis.
  struct Extent {
    std::size_t first;
    std::size_t size;
    /// Of the tiles before and after it; 0 where there is none.
    std::size_t size_before;
    std::size_t size_after;
  };

  [[nodiscard]] static Extent extent(std::size_t n, int tiles, int place);
  [[nodiscard]] double time_step() const { return courant * spacing_ * spacing_; }
  /// Rows and columns count from the frame.
  [[nodiscard]] std::size_t at(std::size_t row, std::size_t column) const {
    return (row * (x_.size + 2)) + column;
  }
  [[nodiscard]] double shape(std::size_t row, std::size_t column) const;
  void send_edges();

  bsp::World& world_;
  double spacing_;
  int grid_columns_;
  Extent y_;
  Extent x_;
  bsp::Array<double> now_;
  bsp::Array<double> next_;
  std::int64_t steps_ = 0;
};

}  // namespace apps::heat
