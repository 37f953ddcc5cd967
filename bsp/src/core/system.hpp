#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bsp::detail {

/// The number that follows the word `key` in a file of /proc or /sys; without a key, the first.
[[nodiscard]] std::optional<std::uint64_t> number_after(const std::string& path,
                                                        std::string_view key);

/// The system's words for the present `errno`.
[[nodiscard]] std::string errno_text();

[[nodiscard]] std::string host_name();

/// The processor's model, as the system describes it. Empty if it does not.
[[nodiscard]] std::string processor_name();
/// Those on which this thread may run.
[[nodiscard]] int available_cores();
[[nodiscard]] std::size_t physical_memory_bytes();
/// What the system has available, within the limits of this process's control groups.
[[nodiscard]] std::uint64_t spare_memory_bytes();
/// What `ulimit -v` leaves of the address space. Empty without that limit.
[[nodiscard]] std::optional<std::uint64_t> spare_address_space_bytes();
[[nodiscard]] std::size_t page_bytes();

[[nodiscard]] constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

[[nodiscard]] std::uint64_t resident_memory_bytes();
/// The most memory that this process has held at once.
[[nodiscard]] std::uint64_t peak_memory_bytes();

/// In one write, so that other ranks' lines do not break it.
void print_error_line(std::string_view line);
/// The same, as a warning.
void warn(std::string_view message);

}  // namespace bsp::detail
