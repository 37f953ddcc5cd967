#pragma once

#include <string>

#include <bsp/cost/prediction.hpp>

// The parts of the profile and prediction texts that the study text reuses.

namespace bsp::report {

[[nodiscard]] std::string run_heading(const Ledger& ledger, std::uint64_t supersteps);
[[nodiscard]] std::string profile_table(const Ledger& ledger, const Profile& profile);
/// Empty if the program has no regions.
[[nodiscard]] std::string mpi_call_table(const Ledger& ledger);
[[nodiscard]] std::string region_table(const Ledger& ledger, const Profile& profile);
/// The time of a host application, and that lost to other threads, where there was any to speak of.
[[nodiscard]] std::string outside_time_lines(const Profile& profile);
[[nodiscard]] std::string memory_line(const Ledger& ledger);

/// W / r + g * H + l * S with the numbers filled in.
[[nodiscard]] std::string classic_sum(const Machine& machine, const Cost& cost);
/// The relative error of the whole time if `judges_whole_time`, and otherwise of the communication.
[[nodiscard]] std::optional<double> judged_error(const Prediction& prediction, const Cost& cost);
[[nodiscard]] double longest_seconds(const PredictionRow& row);

}  // namespace bsp::report
