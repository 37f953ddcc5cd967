#pragma once

#include <string>

#include <bsp/cost/study.hpp>

namespace bsp::report {

/// The JSON from which the page's script draws. Detail is reduced until it fits in `most_bytes`, or
/// cannot be reduced further.
[[nodiscard]] std::string page_data(const Study& study, std::size_t most_bytes);

}  // namespace bsp::report
