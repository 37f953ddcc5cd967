#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/gpu/algorithms.hpp>
#include <bsp/gpu/field.hpp>

#include "runtime/channel/error_text.hpp"

// What the emulated device finds in a running kernel. Each text follows "kernel 'name' failed: ".
namespace bsp::detail {

void throw_outside_view(std::size_t index, std::size_t size) {
  throw std::out_of_range(
      fmt::format("it touched element {} of a View of {}", index_text(index), size));
}

void throw_outside_box(std::span<const Index> point, std::span<const Index> first,
                       std::span<const Index> end) {
  throw std::out_of_range(
      fmt::format("it touched point ({}) of a field that has those from ({}) up to ({}) here",
                  fmt::join(point, ", "), fmt::join(first, ", "), fmt::join(end, ", ")));
}

void throw_unsorted_keys() {
  throw std::invalid_argument("its keys are not sorted");
}

void throw_key_above_limit(std::size_t key, std::size_t limit) {
  throw std::out_of_range(
      fmt::format("it has the key {}, but its keys were to be below {}", index_text(key), limit));
}

}  // namespace bsp::detail
