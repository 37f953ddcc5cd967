#pragma once

#include <span>
#include <string>
#include <vector>

#include <bsp/core/output_file.hpp>
#include <bsp/cost/prediction.hpp>

// Ledgers in the formats of other tools; docs/report.md has each. The functions throw FileError,
// leave `commit` to the caller, and return warnings.

namespace bsp::report {

using Warnings = std::vector<std::string>;

/// Chrome's trace JSON. A ledger without real times is laid out as predicted on `machine`.
Warnings export_perfetto(std::span<const std::string> ledger_paths, const Machine& machine,
                         const PredictOptions& options, OutputFile& output);
Warnings export_csv(std::span<const std::string> ledger_paths, OutputFile& output);
/// Extra-P's JSON Lines. Refuses a partial ledger, which would spoil its fit.
Warnings export_extrap(std::span<const std::string> ledger_paths, OutputFile& output);

}  // namespace bsp::report
