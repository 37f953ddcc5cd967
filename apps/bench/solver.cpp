#include <algorithm>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"
#include "bench/harness/mpi_halo.hpp"
#include "cg/iteration.hpp"
#include "cg/matrix.hpp"
#include "cg/problem.hpp"

namespace apps::bench {
namespace {

/// The solver's communication as a careful MPI programmer writes it: a halo planned once and
/// received in place, and both it and the second reduction overlapped, unless blocking is faster.
class MpiNetwork final : public cg::Network {
 public:
  MpiNetwork(const cg::Matrix& matrix, bool overlaps_sum)
      : matrix_(matrix), overlaps_sum_(overlaps_sum) {}

  void fetch_ghosts(std::span<const double> owned, std::span<double> ghosts, const bsp::Site&,
                    cg::Meanwhile meanwhile) override {
    if (!halo_) halo_.emplace(matrix_.rows.distribution, matrix_.ghosts, ghosts);
    MpiHalo& halo = *halo_;
    halo.start(MpiHalo::Way::persistent, owned);
    bool is_done = false;
    meanwhile([&] { is_done = is_done || halo.test(); });
    halo.wait();
  }

  void sum(std::span<double> terms, const bsp::Site&) override {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, terms.data(), static_cast<int>(terms.size()), MPI_DOUBLE,
                            MPI_SUM, MPI_COMM_WORLD));
  }

  void sum_during(std::span<double> terms, const bsp::Site& site,
                  cg::Meanwhile meanwhile) override {
    if (!overlaps_sum_) {
      meanwhile([] {});
      return sum(terms, site);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, terms.data(), static_cast<int>(terms.size()), MPI_DOUBLE,
                             MPI_SUM, MPI_COMM_WORLD, &request));
    int is_done = 0;
    meanwhile([&] { check_mpi(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE)); });
    check_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }

  void work(double, double) override {}
  void close() {
    if (halo_) halo_->close();
  }

 private:
  const cg::Matrix& matrix_;
  bool overlaps_sum_;
  std::optional<MpiHalo> halo_;
};

auto iteration_at(std::int64_t side) {
  return [side](bsp::World& world, const Plan& plan) {
    const cg::Matrix matrix = cg::poisson_matrix(world, side);
    cg::BspNetwork ours(world, matrix);
    MpiNetwork theirs(matrix, true);
    MpiNetwork with_blocking_sums(matrix, false);
    const Eigen::VectorXd b = cg::row_sums(matrix);

    // Both variants use the same vectors, since page placement changes a kernel's time.
    cg::Iteration iteration(ours, cg::make_cpu_vectors(matrix, {b.data(), b.data() + b.size()}));
    const auto residual_after_ten = [&](cg::Network& network) {
      iteration.reset(network);
      for (int number = 0; number < 10; ++number) iteration.step(network, number);
      return iteration.residual_norm();
    };
    require_correct(std::abs((residual_after_ten(ours) / residual_after_ten(theirs)) - 1) < 1e-9,
                    "the solver");

    std::ignore = residual_after_ten(with_blocking_sums);
    const double solved = 1e-9 * iteration.residual_norm();
    const auto on = [&](cg::Network& network) {
      return repeating([&] {
        if (iteration.residual_norm() < solved) iteration.reset(network);
        iteration.step(network, 0);
      });
    };
    Contenders contenders(on(ours), on(theirs));
    contenders.other_baselines.push_back(on(with_blocking_sums));
    const Comparison comparison = compare(side > 256 ? plan.one_at_a_time(4) : plan, contenders);
    theirs.close();
    with_blocking_sums.close();
    return comparison;
  };
}

}  // namespace

std::vector<Case> solver_cases() {
  return {{"bsp-cg iteration, --poisson 64", {.node = 0.97, .two_hosts = 1}, iteration_at(64)},
          {"bsp-cg iteration, --poisson 1024", {.node = 1.03, .two_hosts = 1}, iteration_at(1024)}};
}

}  // namespace apps::bench
