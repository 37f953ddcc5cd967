#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include <bsp/cost/model.hpp>

#include "cost/laws/law_finder.hpp"

// Which further run would narrow a prediction most, and the command that makes it.

namespace bsp::detail {

/// The command that made the ledgers at `paths`, one for each run of `finder`. Empty unless
/// `bsp rehearse` made all from one pattern, whose placeholders follow from the variables.
[[nodiscard]] std::optional<RehearsalCommand> common_command(std::span<const std::string> paths,
                                                             const LawFinder& finder);

/// What the laws say of a run that might be rehearsed.
struct RehearsalOutlook {
  /// For all ranks together; the memory at the high end of its interval.
  double memory_bytes;
  double compute_seconds;
  /// How widely the laws differ there.
  double doubt;
};

/// Chooses among the runs on the way from the model's to `target`, and returns a `bsp rehearse`
/// command, or a description of the run if the model has no command. It is `target` itself if a
/// laptop can bear that. Otherwise it is the bearable run, reached by doubling the largest one,
/// that best combines being like `target` with the laws differing there.
[[nodiscard]] std::string next_rehearsal(
    const Model& model, const Variables& target,
    const std::function<RehearsalOutlook(const Variables&)>& outlook_of);

}  // namespace bsp::detail
