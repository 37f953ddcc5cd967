#pragma once

#include <cstddef>
#include <type_traits>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// A type-erased binary operation, applied element by element to arrays that are passed as bytes.
struct Combiner {
  /// Sets out[i] = op(left[i], right[i]). `out` may be `left` or `right`; none need be aligned.
  void (*apply)(void* op, std::byte* out, const std::byte* left, const std::byte* right,
                std::size_t size_bytes) = nullptr;
  void* op = nullptr;

  void operator()(std::byte* out, const std::byte* left, const std::byte* right,
                  std::size_t size_bytes) const {
    apply(op, out, left, right, size_bytes);
  }
  explicit operator bool() const { return apply != nullptr; }
};

/// Makes the Combiner that applies `op` to elements of type T. `op` must outlive the result.
template <class T, class Op>
[[nodiscard]] Combiner combiner_for(Op& op) {
  return {[](void* erased, std::byte* out, const std::byte* left, const std::byte* right,
             std::size_t size_bytes) {
            Op& typed = *static_cast<Op*>(erased);
            const auto combine = [&](std::size_t at) {
              store(out + at, static_cast<T>(typed(load<T>(left + at), load<T>(right + at))));
            };
            // One value is the usual case, and would pay for setting up the vector loop.
            if (size_bytes == sizeof(T)) {
              combine(0);
              return;
            }
            for (std::size_t at = 0; at < size_bytes; at += sizeof(T)) combine(at);
          },
          static_cast<void*>(const_cast<std::remove_const_t<Op>*>(&op))};
}

}  // namespace bsp::detail
