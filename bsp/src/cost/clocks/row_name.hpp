#pragma once

#include <string>
#include <tuple>

namespace bsp::detail {

/// The phase, label and source line that identify a row of a Profile.
using RowName = std::tuple<std::string, std::string, std::string>;

}  // namespace bsp::detail
