#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bsp::detail {

/// The system's words for the present `errno`.
[[nodiscard]] std::string errno_text();

[[nodiscard]] std::string host_name();

/// The most memory that this process has held at once.
[[nodiscard]] std::uint64_t peak_memory_bytes();

/// Prints one line on standard error.
void warn(std::string_view message);

}  // namespace bsp::detail
