#include "cost/fit/run_summary.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <bsp/core/error.hpp>

#include "cost/fit/parameters.hpp"
#include "cost/pricing/imbalance.hpp"

namespace bsp::detail {
namespace {

/// These amounts are means over the supersteps. The others are sums.
constexpr std::array averaged{"members", "span", "partners", "shared", "sharers"};

/// The length of the range of ranks that the group covers: its size times its mean stride.
double span_of(const std::vector<int>& group, int p) {
  if (group.size() < 2) return group.empty() ? p : 1;
  const auto [first, last] = std::ranges::minmax(group);
  return (last - first) * static_cast<double>(group.size()) / static_cast<double>(group.size() - 1);
}

struct CallPart {
  double calls = 0;
  double value_bytes = 0;
};

/// The fraction of a collective call that this superstep is, and the size of the call's value. A
/// broadcast, reduction or scan of a long value takes two supersteps. Zero for any other superstep.
CallPart call_part_of(const Superstep& step, double members) {
  const bool is_scan = step.collective.ends_with("_scan");
  if (!is_scan && step.collective != "broadcast" && !step.collective.ends_with("reduce")) return {};
  if (step.shares && (is_scan || step.shares->are_reduced || step.shares->count == 1))
    return {1, step.shares->bytes};
  return members > 2 ? CallPart{0.5, 8 * step.h * members / (members - 1)}
                     : CallPart{1, 8 * step.h};
}

/// A group's supersteps are weighted by its fraction of the ranks, so the sums are those of a
/// typical rank.
void add(RunSummary::Part& part, const Superstep& step, int p, double compute_seconds) {
  const double weight = static_cast<double>(step.count) * step.rank_fraction(p);
  const Shares shares = step.shares.value_or(Shares{.rest = {step.h, step.volume, step.partners}});
  const double members = step.rank_fraction(p) * p;
  const auto [calls, value_bytes] = call_part_of(step, members);
  const auto amounts = {std::pair("S", 1.0),
                        {"W", step.w},
                        {"H", step.h},
                        {"compute", compute_seconds},
                        {"bytes", step.bytes},
                        {"requests", step.requests},
                        {"addressed", shares.rest.h},
                        {"volume", shares.rest.volume},
                        {"members", members},
                        {"span", span_of(step.group, p)},
                        {"calls", calls},
                        {"value", calls * value_bytes},
                        {"partners", shares.rest.partners},
                        {"shared", shares.bytes},
                        {"sharers", shares.count}};
  for (const auto& [name, amount] : amounts) part.amounts[name] += weight * amount;
  if (shares.rest.h > 0) part.naming.method = std::max(part.naming.method, step.method);
  part.naming.are_shares_reduced |= shares.are_reduced;
}

}  // namespace

RunSummary RunSummary::of(const std::string& ledger_path) {
  std::error_code ignored;
  if (is_fifo(std::filesystem::status(ledger_path, ignored)))
    throw FileError(ledger_path, "is a pipe, but fitting reads a ledger twice");
  Imbalance imbalance(Ledger::scan_records(ledger_path));
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  std::vector<Part> parts;
  const Ledger ledger = Ledger::scan(ledger_path, [&](const Ledger& so_far, const Superstep& step) {
    if (!step.gpu.empty())
      throw FileError(ledger_path,
                      "has GPU phases, for which a model has no formulas; bsp predict prices the "
                      "ledger itself");
    const auto [place, is_new] = places.try_emplace({step.phase, step.label}, parts.size());
    if (is_new) parts.push_back({{step.phase, step.label, step.collective, Method::parts}, {}});
    add(parts[place->second], step, so_far.p,
        step.timing ? imbalance.slowest_seconds(step, *step.timing, place->second) : 0);
  });
  if (ledger.is_partial)
    throw FileError(ledger_path, "is partial: its run did not finish, and would spoil the fit");
  for (Part& part : parts) {
    for (const char* name : averaged) part.amounts[name] /= part.amounts["S"];
    if (part.amounts["calls"] > 0) part.amounts["value"] /= part.amounts["calls"];
  }
  Variables variables = as_variables(ledger.parameters);
  variables["p"] = ledger.p;
  return {ledger_path,
          ledger.program,
          variables,
          parts,
          ledger.data_bytes,
          working_set_bytes(ledger),
          Recording::of(ledger)};
}

}  // namespace bsp::detail
