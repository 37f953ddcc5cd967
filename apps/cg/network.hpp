#pragma once

#include <span>

#include <bsp/collectives/reduce.hpp>
#include <bsp/core/function_ref.hpp>
#include <bsp/distribution/halo.hpp>

namespace apps::cg {

struct Matrix;

/// Compute that overlaps with communication. It calls its argument now and then, to move that on.
using Meanwhile = bsp::FunctionRef<void(bsp::FunctionRef<void()>)>;

/// The communication that an iteration needs. BspNetwork implements it with bsp, and bsp-bench has
/// an implementation in plain MPI.
class Network {
 public:
  virtual void fetch_ghosts(std::span<const double> owned, std::span<double> ghosts,
                            const bsp::Site& site, Meanwhile meanwhile) = 0;
  virtual void sum(std::span<double> terms, const bsp::Site& site) = 0;
  virtual void sum_during(std::span<double> terms, const bsp::Site& site, Meanwhile meanwhile) = 0;
  virtual void work(double flops, double bytes) = 0;

 protected:
  ~Network() = default;
};

class BspNetwork final : public Network {
 public:
  /// Collective.
  BspNetwork(bsp::World& world, const Matrix& matrix);

  void fetch_ghosts(std::span<const double> owned, std::span<double> ghosts, const bsp::Site& site,
                    Meanwhile meanwhile) override;
  void sum(std::span<double> terms, const bsp::Site& site) override;
  void sum_during(std::span<double> terms, const bsp::Site& site, Meanwhile meanwhile) override;
  void work(double flops, double bytes) override { world_.work(flops, bytes); }

  [[nodiscard]] bsp::Halo& halo() { return halo_; }

 private:
  bsp::World& world_;
  bsp::Halo halo_;
};

}  // namespace apps::cg
