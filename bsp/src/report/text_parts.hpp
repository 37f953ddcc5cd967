#pragma once

#include <string>

#include <bsp/cost/prediction.hpp>

// The pieces of the texts on profiles and predictions that the text on a study has too.

namespace bsp::report {

[[nodiscard]] std::string run_heading(const Ledger& ledger, std::uint64_t supersteps);
[[nodiscard]] std::string profile_table(const Ledger& ledger, const Profile& profile);
[[nodiscard]] std::string memory_line(const Ledger& ledger);

/// W / r + g * H + l * S with the numbers filled in.
[[nodiscard]] std::string classic_sum(const Machine& machine, const Cost& cost);
/// Of the whole time where that can be judged, and else of the communication.
[[nodiscard]] std::optional<double> judged_error(const Prediction& prediction, const Cost& cost);
[[nodiscard]] double longest_seconds(const PredictionRow& row);

}  // namespace bsp::report
