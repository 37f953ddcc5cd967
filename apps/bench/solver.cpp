#include <algorithm>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"
#include "bench/harness/messenger.hpp"
#include "cg/iteration.hpp"
#include "cg/matrix.hpp"
#include "cg/problem.hpp"

namespace apps::bench {
namespace {

/// The solver's communication as a careful MPI programmer writes it: a halo planned once, and
/// received in place.
class MpiNetwork final : public cg::Network {
 public:
  MpiNetwork(const cg::Matrix& matrix, int rank_count) {
    std::vector<SendBuffer> requests;
    const std::span ghosts(matrix.ghosts);
    for (auto first = ghosts.begin(); first != ghosts.end();) {
      const int owner = matrix.rows.distribution.locate(*first).rank;
      const auto end =
          std::lower_bound(first, ghosts.end(),
                           static_cast<std::int64_t>(matrix.rows.distribution.first(owner + 1)));
      requests.push_back({owner, std::as_bytes(std::span(first, end))});
      borrowed_.push_back({owner, static_cast<int>(end - first)});
      first = end;
    }
    std::vector<std::vector<std::int64_t>> asked(rank_count);
    MpiMessenger(rank_count).exchange(requests, [&](int source, std::size_t size_bytes) {
      asked[source].resize(size_bytes / sizeof(std::int64_t));
      send_indices_.push_back({source, static_cast<int>(asked[source].size())});
      return reinterpret_cast<std::byte*>(asked[source].data());
    });
    for (const auto& rows : asked) {
      for (const std::int64_t row : rows) lent_rows_.push_back(row - matrix.rows.first);
    }
    packed_.resize(lent_rows_.size());
    requests_.resize(borrowed_.size() + send_indices_.size());
  }

  void fetch_ghosts(std::span<const double> owned, std::span<double> ghosts,
                    const bsp::Site&) override {
    MPI_Request* request = requests_.data();
    double* room = ghosts.data();
    for (const auto& [rank, count] : borrowed_) {
      check_mpi(MPI_Irecv(room, count, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, request++));
      room += count;
    }
    for (std::size_t i = 0; i < packed_.size(); ++i) packed_[i] = owned[lent_rows_[i]];
    const double* values = packed_.data();
    for (const auto& [rank, count] : send_indices_) {
      check_mpi(MPI_Isend(values, count, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, request++));
      values += count;
    }
    check_mpi(
        MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
  }

  void sum(std::span<double> terms, const bsp::Site&) override {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, terms.data(), static_cast<int>(terms.size()), MPI_DOUBLE,
                            MPI_SUM, MPI_COMM_WORLD));
  }

  void work(double, double) override {}

 private:
  struct Run {
    int rank;
    int count;
  };

  std::vector<Run> borrowed_;
  std::vector<Run> send_indices_;
  std::vector<std::int64_t> lent_rows_;
  std::vector<double> packed_;
  std::vector<MPI_Request> requests_;
};

auto iteration_at(std::int64_t side) {
  return [side](bsp::World& world, const Plan& plan) {
    const cg::Matrix matrix = cg::poisson_matrix(world, side);
    cg::BspNetwork ours(world, matrix);
    MpiNetwork theirs(matrix, world.size());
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

    const double solved = 1e-9 * iteration.residual_norm();
    const auto on = [&](cg::Network& network) {
      return repeating([&] {
        if (iteration.residual_norm() < solved) iteration.reset(network);
        iteration.step(network, 0);
      });
    };
    return compare(side > 256 ? plan.one_at_a_time(4) : plan, {on(ours), on(theirs)});
  };
}

}  // namespace

std::vector<Case> solver_cases() {
  return {{"bsp-cg iteration, --poisson 64", {.node = 0.97}, iteration_at(64)},
          {"bsp-cg iteration, --poisson 1024", {.node = 1.03}, iteration_at(1024)}};
}

}  // namespace apps::bench
