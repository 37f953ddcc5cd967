#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <mpi.h>

namespace bsp::detail {

[[noreturn]] void throw_mpi_error(int result, const char* call);

inline void check_mpi(int result, const char* call) {
  if (result != MPI_SUCCESS) [[unlikely]]
    throw_mpi_error(result, call);
}

[[nodiscard]] bool has_mpi_ended() noexcept;
/// Makes `has_mpi_ended` return true in this process from here on, whatever MPI_Finalized says.
void leave_mpi() noexcept;

/// Tests `request`, which may be null or complete already.
[[nodiscard]] bool is_complete(MPI_Request& request);

/// A communicator owned by bsp, so that bsp's messages never match the host application's.
///
/// Copies share the handle, and the last one frees it unless MPI has been finalised. Freeing is
/// collective, so a Communicator that outlives the function that created it must be kept in a
/// CommunicatorPool.
class Communicator {
 public:
  [[nodiscard]] static Communicator duplicate(MPI_Comm original);
  /// Empty for a negative colour.
  [[nodiscard]] std::optional<Communicator> split(int colour, int key) const;
  /// The ranks that can share memory with this one.
  [[nodiscard]] Communicator split_by_node() const;

  /// Collective: whether `holds` on every rank.
  [[nodiscard]] bool all_agree(bool holds) const { return largest(holds ? 0 : 1) == 0; }
  /// Collective: the maximum of `value` over all ranks.
  [[nodiscard]] int largest(int value) const;
  /// Collective: the `values` of all ranks, in order of rank. All ranks must pass the same number.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(std::span<const T> values) const {
    std::vector<T> all(values.size() * size_);
    const auto count = static_cast<int>(values.size_bytes());
    check_mpi(MPI_Allgather(values.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, handle_),
              "MPI_Allgather");
    return all;
  }
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(const T& value) const {
    return all_gather(std::span<const T>(&value, 1));
  }

  /// Each rank's rank in MPI_COMM_WORLD.
  [[nodiscard]] std::vector<int> world_ranks() const;
  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

 private:
  explicit Communicator(MPI_Comm owned);
  /// Names the communicator as bsp's own, for the recorder of MPI calls and for other profilers.
  [[nodiscard]] static Communicator adopt(MPI_Comm made);

  std::shared_ptr<const void> owner_;
  MPI_Comm handle_;
  int rank_ = 0;
  int size_ = 0;
};

/// Starts MPI, and ends it when the result is released. `argc` and `argv` may be null.
[[nodiscard]] std::shared_ptr<const void> start_mpi(int* argc, char*** argv);

}  // namespace bsp::detail
