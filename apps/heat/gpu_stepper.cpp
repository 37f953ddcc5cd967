#include <optional>

#include <bsp/gpu/gpu.hpp>

#include "heat/stepper.hpp"

namespace apps::heat {
namespace {

namespace gpu = bsp::gpu;

/// Consecutive threads work along a row. The ghost layer makes a test for the boundary unnecessary.
void diffuse(gpu::Device& device, const bsp::Box<2>& owned, const gpu::Array<double>& now,
             gpu::Array<double>& next) {
  constexpr double r = diffusion_number<2>;
  const auto points = static_cast<double>(owned.size());
  const std::size_t width = owned.extent(1) + 2;
  device.launch(
      {.name = "diffuse", .flops = flops_per_point<2> * points, .bytes = bytes_per_point * points},
      {owned.extent(1), owned.extent(0)}, gpu::read(now), gpu::update(next),
      [width] BSP_KERNEL(std::size_t x, std::size_t y, gpu::View<const double> u,
                         gpu::View<double> v) {
        const std::size_t i = ((y + 1) * width) + x + 1;
        v[i] = ((1 - (4 * r)) * u[i]) + (r * (u[i - width] + u[i + width] + u[i - 1] + u[i + 1]));
      });
}

/// Elements of a rank's array that are evenly spaced.
struct Line {
  std::size_t first;
  std::size_t stride;
};

/// A boundary row or column of this rank's block, and where it lies among a neighbour's ghosts.
struct Edge {
  int rank;
  std::size_t count;
  Line here;
  Line there;
};

std::vector<Edge> edges_of(const bsp::Grid<2>& grid) {
  const bsp::Box<2> owned = grid.owned();
  std::vector<Edge> edges;
  for (int side = 0; side < 4 && !owned.empty(); ++side) {
    const int axis = side / 2;
    bsp::Point<2> start = owned.first;
    if (side % 2 == 1) start[axis] = owned.end[axis] - 1;
    bsp::Point<2> beyond = start;
    beyond[axis] += side % 2 == 1 ? 1 : -1;
    if (!bsp::Box<2>{{}, grid.size()}.contains(beyond)) continue;
    const auto line_in = [&](const bsp::Box<2>& box) {
      const auto width = static_cast<std::size_t>(box.extent(1));
      return Line{((start[0] - box.first[0]) * width) + (start[1] - box.first[1]),
                  axis == 0 ? 1 : width};
    };
    const int rank = grid.owner(beyond);
    edges.push_back({rank, static_cast<std::size_t>(owned.extent(1 - axis)),
                     line_in(grid.ghosted()), line_in(grid.ghosted(rank))});
  }
  return edges;
}

std::vector<int> ranks_of(const std::vector<Edge>& edges) {
  std::vector<int> ranks;
  ranks.reserve(edges.size());
  for (const Edge& edge : edges) ranks.push_back(edge.rank);
  return ranks;
}

class GpuStepper final : public Stepper<2> {
 public:
  GpuStepper(bsp::World& world, const bsp::Grid<2>& grid, const Wave<2>& wave)
      : grid_(grid),
        edges_(edges_of(grid)),
        near_(world.neighbourhood(ranks_of(edges_), "neighbours")),
        device_(near_),
        now_(device_, grid.ghosted().size()),
        next_(device_, grid.ghosted().size()) {
    wave.write_to({now_.host_update().data(), grid.ghosted()});
  }

  void step() override {
    for (const auto& [rank, count, here, there] : edges_)
      now_.put_strided(rank, there.first, there.stride, now_.slice(here.first, count, here.stride));
    near_.sync("halo");
    diffuse(device_, grid_.owned(), now_, next_);
    std::swap(now_, next_);
  }

  [[nodiscard]] bsp::FieldView<const double, 2> values() const override {
    return {now_.host_read().data(), grid_.ghosted()};
  }
  [[nodiscard]] bsp::Field<double, 2>& field() override {
    bsp::Field<double, 2>& copy = on_host_ ? *on_host_ : on_host_.emplace(grid_);
    std::ranges::copy(now_.host_read(), copy.values().begin());
    return copy;
  }
  void adopt_field() override {
    if (on_host_) std::ranges::copy(on_host_->values(), now_.host_overwrite().begin());
  }

 private:
  bsp::Grid<2> grid_;
  std::vector<Edge> edges_;
  bsp::World near_;
  gpu::Device device_;
  gpu::Array<double> now_;
  gpu::Array<double> next_;
  /// Made only for checkpoints.
  std::optional<bsp::Field<double, 2>> on_host_;
};

}  // namespace

std::unique_ptr<Stepper<2>> make_gpu_stepper(bsp::World& world, const bsp::Grid<2>& grid,
                                             const Wave<2>& wave) {
  return std::make_unique<GpuStepper>(world, grid, wave);
}

}  // namespace apps::heat
