#include <bsp/gpu/gpu.hpp>

#include "heat/stepper.hpp"

namespace apps::heat {
namespace {

namespace gpu = bsp::gpu;

/// The ghost layer makes a test for the boundary unnecessary.
struct Diffuse {
  BSP_KERNEL void operator()(bsp::Index i, bsp::Index j, gpu::FieldView<const double, 2> u,
                             gpu::FieldView<double, 2> next) const {
    next(i, j) = diffused(u, i, j);
  }
  BSP_KERNEL void operator()(bsp::Index i, bsp::Index j, bsp::Index k,
                             gpu::FieldView<const double, 3> u,
                             gpu::FieldView<double, 3> next) const {
    next(i, j, k) = diffused(u, i, j, k);
  }
};

template <std::size_t D>
class GpuStepper final : public Stepper<D> {
 public:
  GpuStepper(bsp::World& world, const bsp::Grid<D>& grid, const Wave<D>& wave)
      : grid_(grid), device_(world), now_(device_, grid), next_(device_, grid) {
    wave.write_to(now_.host_update());
  }

  void step() override {
    const std::size_t inner_points = grid_.interior().size();
    bsp::Pending<void> ghosts = grid_.start_fill_ghosts(now_, "halo");
    device_.launch(kernel("diffuse", inner_points), grid_.interior(), gpu::read(now_),
                   gpu::update(next_), Diffuse{});
    ghosts.wait();
    device_.launch(kernel("diffuse boundary", grid_.owned().size() - inner_points),
                   grid_.boundary(), gpu::read(now_), gpu::update(next_), Diffuse{});
    std::swap(now_, next_);
  }

  [[nodiscard]] bsp::FieldView<const double, D> values() const override { return now_.host_read(); }
  void add_to(bsp::Checkpoint& checkpoint, std::string_view name) override {
    checkpoint.add(name, now_);
  }

 private:
  [[nodiscard]] static gpu::Kernel kernel(std::string_view name, std::size_t points) {
    return {.name = name,
            .flops = flops_per_point<D> * static_cast<double>(points),
            .bytes = bytes_per_point * static_cast<double>(points)};
  }

  bsp::Grid<D> grid_;
  gpu::Device device_;
  gpu::Field<double, D> now_;
  gpu::Field<double, D> next_;
};

}  // namespace

template <std::size_t D>
std::unique_ptr<Stepper<D>> make_gpu_stepper(bsp::World& world, const bsp::Grid<D>& grid,
                                             const Wave<D>& wave) {
  return std::make_unique<GpuStepper<D>>(world, grid, wave);
}

template std::unique_ptr<Stepper<2>> make_gpu_stepper(bsp::World&, const bsp::Grid<2>&,
                                                      const Wave<2>&);
template std::unique_ptr<Stepper<3>> make_gpu_stepper(bsp::World&, const bsp::Grid<3>&,
                                                      const Wave<3>&);

}  // namespace apps::heat
