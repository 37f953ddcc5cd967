#pragma once

#include <span>

#include "cost/laws/law_finder.hpp"

namespace bsp::detail {

/// The law of a peak over ranks and time. That may be the larger of two laws: a root that gathers
/// from all is the fullest rank only while the others have little data. `loads` has the data of a
/// rank in each run, in any unit.
[[nodiscard]] Law find_peak_law(const LawFinder& finder, const LawFinder::Question& question,
                                std::span<const double> loads);

}  // namespace bsp::detail
