#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// The system's words for the present `errno`.
[[nodiscard]] std::string errno_text();

[[nodiscard]] std::string host_name();

/// The processor's model, as the system describes it. Empty if it does not.
[[nodiscard]] std::string processor_name();
/// Those on which this thread may run.
[[nodiscard]] int available_cores();
[[nodiscard]] std::size_t physical_memory_bytes();
[[nodiscard]] std::size_t page_bytes();

[[nodiscard]] constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

/// Gives the system the whole pages of a long range whose contents are spent. The allocator may
/// keep freed pages for ever.
void discard_pages(MutableBytes bytes) noexcept;

[[nodiscard]] std::uint64_t resident_memory_bytes();
/// The most memory that this process has held at once.
[[nodiscard]] std::uint64_t peak_memory_bytes();

/// Prints one line on standard error.
void warn(std::string_view message);

}  // namespace bsp::detail
