#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include <bsp/cost/ledger.hpp>

#include "support/in_folder.hpp"

namespace test {

/// A fixture for ledgers that are found in MPI calls.
class Recorded : public InFolder {
 protected:
  [[nodiscard]] Outcome try_to_record(int p, const std::string& command) const {
    return in_folder(on_ranks(p, "bsp record -o run.jsonl -- " + command));
  }
  [[nodiscard]] bsp::Ledger ledger_after(const Outcome& outcome, const std::string& name) const {
    EXPECT_EQ(outcome.status, 0) << outcome;
    return bsp::Ledger::load(scratch.path(name));
  }
  [[nodiscard]] bsp::Ledger record(int p, const std::string& command) const {
    return ledger_after(try_to_record(p, command), "run.jsonl");
  }
  [[nodiscard]] bsp::Ledger rehearse(int p, const std::string& command,
                                     const std::string& options = "") const {
    return ledger_after(
        in_folder(fmt::format("bsp rehearse --ranks {} {} -o d -- {}", p, options, command)),
        fmt::format("d/p{}.jsonl", p));
  }

  /// Each superstep as "LABEL h=H", without the " in FUNCTION" of its label.
  [[nodiscard]] static std::vector<std::string> outline_of(const bsp::Ledger& ledger) {
    std::vector<std::string> lines;
    lines.reserve(ledger.supersteps.size());
    for (const bsp::Superstep& step : ledger.supersteps)
      lines.push_back(
          fmt::format("{} h={}", step.label.substr(0, step.label.find(" in ")), step.h));
    return lines;
  }

  [[nodiscard]] static double compute_seconds_of(const bsp::Ledger& ledger, int rank) {
    double seconds = 0;
    for (const bsp::RankTotals& totals : ledger.totals)
      seconds += totals.rank == rank ? totals.compute_seconds : 0;
    return seconds;
  }
};

}  // namespace test
