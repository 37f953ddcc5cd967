#pragma once

#include <span>
#include <string>
#include <vector>

#include <bsp/core/output_file.hpp>
#include <bsp/cost/prediction.hpp>

/// \file
/// Export of ledgers to the formats of other tools (docs/report.md). Every function returns
/// warnings, throws FileError, and leaves `commit` to the caller.
///
///     const std::vector<std::string> paths{"run.jsonl"};
///     bsp::OutputFile output("run.csv");
///     const bsp::report::Warnings warnings = bsp::report::export_csv(paths, output);
///     output.commit();

namespace bsp::report {

/// Messages for the user about an export that succeeded.
using Warnings = std::vector<std::string>;

/// Writes Chrome trace JSON. A ledger without measured times is laid out as predicted on `machine`.
/// Also throws UsageError as `predict` does.
Warnings export_perfetto(std::span<const std::string> ledger_paths, const Machine& machine,
                         const PredictOptions& options, OutputFile& output);
/// Writes a CSV row for each superstep line of each ledger.
Warnings export_csv(std::span<const std::string> ledger_paths, OutputFile& output);
/// Writes Extra-P's JSON Lines. Throws FileError for a partial ledger, which would distort the fit.
Warnings export_extrap(std::span<const std::string> ledger_paths, OutputFile& output);

}  // namespace bsp::report
