#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <mpi.h>

#include <bsp/distribution/distribution.hpp>

namespace apps::bench {

/// The baseline for a halo: planned once, packed by hand from index lists, and received in place.
class MpiHalo {
 public:
  enum class Way : std::uint8_t { receives_first, sends_first, persistent, collective };

  /// Collective. `needed` holds other ranks' global indices, ascending, and `ghosts` gets their
  /// values.
  MpiHalo(const bsp::Distribution& distribution, std::span<const std::int64_t> needed,
          std::span<double> ghosts);
  MpiHalo(const MpiHalo&) = delete;
  MpiHalo& operator=(const MpiHalo&) = delete;
  ~MpiHalo() = default;
  /// Frees the communicator. This is collective, so the destructor does not do it.
  void close();

  /// Those that this MPI has. SimGrid lacks neighbourhood collectives.
  [[nodiscard]] static std::span<const Way> ways();

  void start(Way way, std::span<const double> owned);
  bool test();
  void wait();
  /// `start` and `wait`, with the blocking form of the collective.
  void exchange(Way way, std::span<const double> owned);

 private:
  /// The ranks of one direction, and where their elements are.
  struct Side {
    std::vector<int> ranks;
    std::vector<int> counts;
    std::vector<int> firsts;

    void add(int rank, std::size_t count);
  };

  void pack(std::span<const double> owned, int first, int count);
  void start_receives(Way way);
  void start_sends(Way way, std::span<const double> owned);

  std::span<double> ghosts_;
  Side sources_;
  Side targets_;
  std::vector<int> lent_;
  std::vector<double> packed_;
  MPI_Comm graph_ = MPI_COMM_NULL;
  /// The receives, and then the sends.
  std::vector<MPI_Request> persistent_;
  std::vector<MPI_Request> requests_;
  std::span<MPI_Request> started_;
};

}  // namespace apps::bench
