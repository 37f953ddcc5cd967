#pragma once

#include <array>

#include "cost/fit/critical_path.hpp"

// A model is fitted before the machine and the problem are known, and with groups those decide the
// critical path. So it keeps the path of several machines, and a prediction takes the longest.

namespace bsp::detail {

inline constexpr std::array<NominalMachine, 6> nominal_machines{{
    {WorkSource::declared, 1e-8, 1e-5},
    {WorkSource::timed, 1e-9, 1e-6},
    // On these all but the work, the traffic or the barriers only breaks ties.
    {WorkSource::declared, 1e-14, 1e-11},
    {WorkSource::timed, 1e-15, 1e-12},
    {WorkSource::declared, 1e-2, 1e-5},
    {WorkSource::declared, 1e-8, 10},
}};

/// The critical path on each of `nominal_machines`, and then chains through labels that those miss.
using Chains = std::vector<StepClasses>;

/// The `steps` and the `chains` of one label.
[[nodiscard]] PartSummary summary_of(const Chains& chains, std::size_t label);

}  // namespace bsp::detail
