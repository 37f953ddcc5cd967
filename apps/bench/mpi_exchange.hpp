#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mpi.h>

namespace apps::bench {

/// Scattered writes as an expert does them in MPI when the pattern is not known in advance: pack
/// 12-byte records into a reused buffer, exchange the counts, then the records, and unpack.
class MpiExchange {
 public:
  explicit MpiExchange(int rank_count);

  /// Collective: writes values[i] to indices[i] of `target`'s array.
  void put(int target, std::span<const std::uint32_t> indices, std::span<const double> values,
           std::span<double> own_array);

 private:
  void exchange(int target);

  std::vector<std::byte> outgoing_;
  std::vector<std::byte> incoming_;
  std::vector<int> send_bytes_;
  std::vector<int> receive_bytes_;
  std::vector<MPI_Request> requests_;
  std::size_t incoming_bytes_ = 0;
};

}  // namespace apps::bench
