#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Queries about the machine and the process, and output on standard error.

namespace bsp::detail {

/// The number that follows the word `key` in a file of /proc or /sys. With an empty key, the number
/// at the start of the file.
[[nodiscard]] std::optional<std::uint64_t> number_after(const std::string& path,
                                                        std::string_view key);

/// The system's message for the current `errno`.
[[nodiscard]] std::string errno_text();

[[nodiscard]] std::string host_name();

/// The processor's model, as the system describes it. Empty if it does not.
[[nodiscard]] std::string processor_name();
/// The number of cores on which this thread may run, limited by the control group's CPU quota.
[[nodiscard]] int available_cores();
[[nodiscard]] std::size_t physical_memory_bytes();
/// The memory that is still available, within the limits of this process's control groups.
[[nodiscard]] std::uint64_t spare_memory_bytes();
/// The address space that remains under `ulimit -v`. Empty if there is no such limit.
[[nodiscard]] std::optional<std::uint64_t> spare_address_space_bytes();
[[nodiscard]] std::size_t page_bytes();

[[nodiscard]] constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

[[nodiscard]] std::uint64_t resident_memory_bytes();
/// The most memory that this process has held at once.
[[nodiscard]] std::uint64_t peak_memory_bytes();

/// Prints a line on standard error in one write, so that it does not interleave with other ranks'.
void print_error_line(std::string_view line);
/// Like `print_error_line`, with the prefix "bsp: warning: ".
void warn(std::string_view message);

}  // namespace bsp::detail
