#pragma once

#include <string_view>

namespace bsp {

/// The library's version, as "major.minor.patch".
[[nodiscard]] std::string_view version() noexcept;

}  // namespace bsp
