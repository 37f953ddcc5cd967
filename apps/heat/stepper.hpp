#pragma once

#include <memory>

#include <bsp/checkpoint/checkpoint.hpp>

#include "heat/stencil.hpp"
#include "heat/wave.hpp"

namespace apps::heat {

/// Holds a rank's temperatures, initially a Wave, and advances them in time. The World must outlive
/// it.
template <std::size_t D>
class Stepper {
 public:
  Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  /// Collective: exchanges the ghost layers and takes one time step.
  virtual void step() = 0;
  [[nodiscard]] virtual bsp::FieldView<const double, D> values() const = 0;
  virtual void add_to(bsp::Checkpoint& checkpoint, std::string_view name) = 0;
};

template <std::size_t D>
class CpuStepper final : public Stepper<D> {
 public:
  CpuStepper(bsp::World& world, const bsp::Grid<D>& grid, const Wave<D>& wave)
      : world_(world), grid_(grid), now_(grid), next_(grid) {
    wave.write_to(now_.view());
  }

  void step() override {
    bsp::Pending<void> ghosts = grid_.start_fill_ghosts(now_, "halo");
    declare(diffuse_interior(grid_, now_, next_, [&] { ghosts.test(); }));
    ghosts.wait();
    declare(diffuse_boundary(grid_, now_, next_));
    std::swap(now_, next_);
  }

  [[nodiscard]] bsp::FieldView<const double, D> values() const override { return now_.view(); }
  void add_to(bsp::Checkpoint& checkpoint, std::string_view name) override {
    checkpoint.add(name, now_);
  }
  [[nodiscard]] bsp::Field<double, D>& field() { return now_; }

 private:
  void declare(std::size_t points) {
    world_.work(flops_per_point<D> * static_cast<double>(points),
                bytes_per_point * static_cast<double>(points));
  }

  bsp::World& world_;
  bsp::Grid<D> grid_;
  bsp::Field<double, D> now_;
  bsp::Field<double, D> next_;
};

template <std::size_t D>
[[nodiscard]] std::unique_ptr<Stepper<D>> make_gpu_stepper(bsp::World& world,
                                                           const bsp::Grid<D>& grid,
                                                           const Wave<D>& wave);

}  // namespace apps::heat
