#pragma once

#include <cstdint>

#include <bsp/core/bytes.hpp>
#include <bsp/runtime/sendable.hpp>

namespace bsp::detail {

/// Calls `visit` with a value of the integer type that `indices` have.
template <class Visit>
auto with_index_type(const IndexList& indices, Visit visit) {
  const auto as = [&]<class Signed>(Signed) {
    return indices.is_signed ? visit(Signed{}) : visit(std::make_unsigned_t<Signed>{});
  };
  switch (indices.width_bytes) {
    case 1:
      return as(std::int8_t{});
    case 2:
      return as(std::int16_t{});
    case 4:
      return as(std::int32_t{});
    default:
      return as(std::int64_t{});
  }
}

}  // namespace bsp::detail
