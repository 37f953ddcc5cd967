#pragma once

#include <array>
#include <atomic>
#include <map>
#include <vector>

#include <mpi.h>

#include "trace/recorder/rank_trace.hpp"

namespace bsp::detail::trace {

/// What the recorder needs to know of a communicator or a window.
struct Communicator {
  /// The ranks that its messages can reach: for an intercommunicator the remote ones.
  Group* peers = nullptr;
  /// What its messages' keys are made from. The same at both ends.
  std::uint64_t key = 0;
  int own_place = 0;
  bool is_inter = false;
  /// Whether it carries bsp's supersteps, which the runtime reports itself.
  bool is_internal = false;

  /// The rank in MPI_COMM_WORLD. Negative for MPI_PROC_NULL, and for a process of another job.
  [[nodiscard]] int world_rank(int rank) const {
    return rank >= 0 && rank < std::ssize(peers->ranks) ? peers->ranks[rank] : -1;
  }
  [[nodiscard]] int size() const { return static_cast<int>(peers->ranks.size()); }
};

/// Describes each communicator and window on first use. The description is kept in an attribute,
/// since MPI gives a freed handle out again.
class Communicators {
 public:
  explicit Communicators(RankTrace& trace);

  [[nodiscard]] const Communicator& of(MPI_Comm communicator) {
    const auto& [handle, known] = recent_[place_in_recent(communicator)];
    return known != nullptr && handle == communicator && seen_free_count_ == free_count
               ? *known
               : look_up(communicator);
  }
  [[nodiscard]] const Communicator& of_window(MPI_Win window);
  [[nodiscard]] std::vector<int> world_ranks(MPI_Group group) const;

 private:
  static constexpr std::size_t recent_count = 13;
  /// How many described communicators have been freed.
  static inline std::atomic<std::uint64_t> free_count = 0;

  [[nodiscard]] static std::size_t place_in_recent(MPI_Comm communicator) {
    return std::hash<MPI_Comm>()(communicator) % recent_count;
  }
  [[nodiscard]] const Communicator& look_up(MPI_Comm communicator);
  [[nodiscard]] Communicator* describe(MPI_Comm communicator);
  /// Frees `group`.
  [[nodiscard]] Group& take_group(MPI_Group group);
  [[nodiscard]] Communicator* keep(const Communicator& described);

  RankTrace& trace_;
  MPI_Group world_group_{};
  int communicator_attribute_ = 0;
  int window_attribute_ = 0;
  /// Equal communicators share an entry, so a program that keeps making them adds none.
  std::map<std::pair<std::uint64_t, bool>, Communicator> known_;
  /// Saves asking MPI for the attribute, until any communicator is freed.
  std::array<std::pair<MPI_Comm, const Communicator*>, recent_count> recent_{};
  std::uint64_t seen_free_count_ = 0;
};

/// The ranks of a communicator with a topology, in the order of a neighbourhood collective's
/// buffers.
struct Neighbours {
  std::vector<int> sources;
  std::vector<int> destinations;
};
[[nodiscard]] Neighbours neighbours_in(MPI_Comm communicator);

}  // namespace bsp::detail::trace
