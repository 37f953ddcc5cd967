#pragma once

#include <stdexcept>
#include <string>

#include "runtime/requests/container.hpp"

// Applies the put and get records of wire_format.hpp to an array.

namespace bsp::detail {

/// Thrown for a request that its target cannot carry out. The Engine adds the superstep, and throws
/// UsageError.
class RequestFault : public std::runtime_error {
 public:
  RequestFault(int source_rank, const std::string& cause)
      : std::runtime_error(cause), source_rank_(source_rank) {}
  [[nodiscard]] int source_rank() const { return source_rank_; }

 private:
  int source_rank_;
};

/// The rank that made a request, and the rank that owns the array.
struct Route {
  int source;
  int target;
};

/// Applies the writes in `records`, and returns their payload in bytes. For a retired array it only
/// checks the bounds. Each direct put consumes the first segment of `rendezvous_segments`, which
/// says where the rendezvous has stored its values.
std::size_t write_to_array(const Container& array, Bytes records, Route route,
                           std::span<const RecvSegment>& rendezvous_segments);

/// Checks the bounds of each range that `records` would write, and calls `visit` for it.
void for_each_write(const Container& array, Bytes records, Route route,
                    FunctionRef<void(Form, Range)> visit);

/// Like `for_each_write`, for the ranges that a stream of gets would read.
void for_each_read(const Container& array, Bytes records, Route route,
                   FunctionRef<void(Form, Range)> visit);

/// Copies the values that the gets in `records` ask for to `reply`, and returns the address after
/// them. The values of direct gets are not copied, but listed in `rendezvous_segments` for the
/// rendezvous.
std::byte* read_from_array(const Container& array, Bytes records, Route route, std::byte* reply,
                           std::vector<Segment>& rendezvous_segments);

/// Consumes values from `reply`, and stores them at a stream's `destinations`.
void store_get_results(Bytes destinations, std::size_t element_bytes, ByteReader& reply);

}  // namespace bsp::detail
