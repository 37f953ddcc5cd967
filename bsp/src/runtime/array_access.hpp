#pragma once

#include <stdexcept>
#include <string>

#include "runtime/container.hpp"

// Carries out the records of records.hpp on an array.

namespace bsp::detail {

/// A request that its target cannot meet. The engine adds the superstep, and throws UsageError.
class RequestFault : public std::runtime_error {
 public:
  RequestFault(int source_rank, const std::string& cause)
      : std::runtime_error(cause), source_rank_(source_rank) {}
  [[nodiscard]] int source_rank() const { return source_rank_; }

 private:
  int source_rank_;
};

struct Route {
  int source;
  int target;
};

/// Returns the bytes of payload. For a retired array it only checks the bounds.
/// Each direct put takes the first of `moved`, which says where its values have landed.
std::size_t apply_writes(const Container& array, Bytes records, Route route,
                         std::span<const Landing>& moved);

/// Visits the elements that `records` would write, once they are known to be in bounds.
void for_each_write(const Container& array, Bytes records, Route route,
                    FunctionRef<void(Form, Range)> visit);

/// Likewise for the elements that they would read.
void for_each_read(const Container& array, Bytes records, Route route,
                   FunctionRef<void(Form, Range)> visit);

/// Writes the values that `records` ask for at `reply`, and returns the address after them. Those
/// of direct gets it appends to `moved`.
std::byte* serve_reads(const Container& array, Bytes records, Route route, std::byte* reply,
                       std::vector<Piece>& moved);

/// Takes from `reply` the values for `landings`.
void land_reads(Bytes landings, std::size_t element_bytes, ByteReader& reply);

}  // namespace bsp::detail
