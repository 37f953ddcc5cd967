#include "tool/rehearsal/choice_of_way.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "common/application.hpp"

namespace apps::tool {
namespace {

constexpr int most_trial_ranks = 16;

/// The first run, if it is small. Else the same on a square and on a cube of ranks, and as a last
/// resort on the fewest that were asked for.
std::vector<int> trial_counts(const Plan& plan) {
  int least = 0;
  for (const Run& run : plan.runs) {
    if (run.p > 1 && (least == 0 || run.p < least)) least = run.p;
  }
  if (least == 0) return {};
  if (least <= most_trial_ranks) return {least};
  constexpr int most_ranks_as_last_resort = 128;
  return least <= most_ranks_as_last_resort ? std::vector{4, 8, least} : std::vector{4, 8};
}

/// A trial that hangs, or a program that runs until it is stopped, must not hold the rehearsal up.
double time_limit(const Attempt& first, const Run& first_run, int p) {
  constexpr double for_start_up = 20;
  return for_start_up + (10 * first.seconds() * std::max(1, p / first_run.p));
}

}  // namespace

std::string reason_for_processes(const Plan& plan, const Setting& setting, const Attempt& first) {
  if (first.has_started_mpi()) return "starts MPI itself";
  const bool has_failed = !first.failure().empty();
  if (has_failed && !first.ledgers().is_begun()) return "";

  const std::vector<int> counts = trial_counts(plan);
  for (const int p : counts) {
    Run trial = plan.runs[0];
    trial.p = p;
    fmt::print(stderr, "      checking on {} processes that one process gives the same counts\n",
               p);
    const Attempt::Times times{time_limit(first, plan.runs[0], p), 0};
    const Attempt apart(plan, trial, setting, Way::processes_unrecorded, times);
    // A program that runs in one process even so sets Options::ranks.
    if (apart.failure().empty() ? apart.ledgers().has_run_in_one_process() : has_failed) return "";
    std::optional<Attempt> again;
    if (p != plan.runs[0].p) again.emplace(plan, trial, setting, Way::in_process_unless_mpi, times);
    const Attempt& together = again ? *again : first;
    if (!apart.failure().empty()) {
      if (!together.failure().empty()) continue;
      print_warnings(
          {fmt::format("{} runs in one process only: on {} processes it {}; --processes shows why",
                       plan.pattern[0], p, apart.failure())});
      return "";
    }
    if (!together.failure().empty())
      return fmt::format("runs on {} processes, but in one process {}", p, together.failure());
    if (together.ledgers().counts() == apart.ledgers().counts()) return "";
    return fmt::format(
        "gives other counts on {} ranks in one process, as when ranks share a global", p);
  }
  return counts.empty()
             ? ""
             : "does not run on a few ranks, where its counts in one process could be checked";
}

}  // namespace apps::tool
