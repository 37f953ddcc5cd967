#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include <bsp/runtime/world.hpp>

#include "bench/harness/messenger.hpp"
#include "bench/harness/timing.hpp"
#include "bench/harness/window.hpp"

namespace apps::bench {

/// Times and checks implementations of one superstep: in bsp, with two-sided messages (a
/// Messenger), and optionally with one-sided MPI (a Window).
class Race {
 public:
  Race(const bsp::World& world, const Plan& plan)
      : plan_(plan),
        mpi_(world.size()),
        boost_(plan.has_rivals ? make_boost_messenger() : nullptr) {}

  /// Sets the check that is applied to the `output` of each implementation.
  void expect(std::function<bool(std::span<const double>)> is_right) {
    is_right_ = std::move(is_right);
  }

  template <class Superstep>
  void ours(std::span<double> output, Superstep superstep) {
    enter(contenders_.ours, output, superstep, "bsp");
  }

  template <class Superstep>
  void two_sided(std::span<double> output, Superstep superstep) {
    enter(contenders_.baseline, output, [this, superstep]() mutable { superstep(mpi_); }, "MPI");
    if (!boost_) return;
    enter(
        contenders_.boost, output, [this, superstep]() mutable { superstep(*boost_); },
        "Boost.MPI");
  }

  /// Collective. Null if one-sided MPI does not take part.
  [[nodiscard]] const Window* window(std::size_t count) {
    if (plan_.has_rivals) window_ = Window::allocate(count);
    return window_.get();
  }
  [[nodiscard]] const Window* window_over(std::span<double> memory) {
    if (plan_.has_rivals) window_ = Window::over(memory);
    return window_.get();
  }

  /// Adds the one-sided implementation. `requests` issues the puts and gets, and a fence follows.
  template <class Requests>
  void one_sided(std::span<double> output, Requests requests) {
    const auto superstep = [this, requests] {
      requests();
      window_->fence();
    };
    enter(contenders_.one_sided, output, superstep, "one-sided MPI");
  }

  /// Collective: times the implementations, and then checks one more superstep of each.
  [[nodiscard]] Comparison run() {
    const Comparison comparison = compare(plan_, contenders_);
    for (const auto& check : checks_) check();
    if (window_) window_->close();
    return comparison;
  }

 private:
  template <class Superstep>
  void enter(Repeat& side, std::span<double> output, Superstep superstep, const char* name) {
    side = repeating(superstep);
    if (output.empty()) return;
    checks_.emplace_back([this, &side, output, name] {
      // The output is cleared before the barrier, since a neighbour's one-sided put may arrive as
      // soon as that neighbour has passed it.
      std::ranges::fill(output, 0);
      mpi_.barrier();
      side(1);
      require_correct(is_right_(output), std::string("a superstep in ") + name);
    });
  }

  Plan plan_;
  MpiMessenger mpi_;
  std::unique_ptr<Messenger> boost_;
  std::unique_ptr<Window> window_;
  Contenders contenders_;
  std::function<bool(std::span<const double>)> is_right_;
  std::vector<std::function<void()>> checks_;
};

}  // namespace apps::bench
