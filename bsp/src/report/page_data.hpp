#pragma once

#include <string>

#include <bsp/cost/study.hpp>

namespace bsp::report {

/// The JSON that the page's script draws. It leaves out detail until it has about that size at
/// most.
[[nodiscard]] std::string page_data(const Study& study, std::size_t most_bytes);

}  // namespace bsp::report
