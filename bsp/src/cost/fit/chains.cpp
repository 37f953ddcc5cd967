#include "cost/fit/chains.hpp"

#include <algorithm>
#include <utility>

#include "cost/fit/amounts.hpp"

namespace bsp::detail {
namespace {

/// The chain with the most of `name`, or `otherwise` if none has any. A timed chain differs from
/// run to run, so it gives a count only where no other has one.
std::size_t richest_chain(std::span<const Variables> sums, const std::string& name,
                          std::size_t otherwise = 0) {
  std::size_t richest = otherwise;
  std::pair<bool, double> most{false, 0};
  for (std::size_t chain = 0; chain < sums.size(); ++chain) {
    const bool is_timed =
        chain < nominal_machines.size() && nominal_machines.at(chain).source == WorkSource::timed;
    const std::pair amount(name == "compute" || !is_timed, sums[chain].at(name));
    if (amount.second > 0 && amount > most) std::tie(richest, most) = std::pair(chain, amount);
  }
  return richest;
}

}  // namespace

PartSummary summary_of(const Chains& chains, std::size_t label) {
  std::vector<Variables> sums;
  sums.reserve(chains.size());
  for (const StepClasses& chain : chains) sums.push_back(amounts_of(chain.of(label), ""));
  PartSummary part{chains.at(richest_chain(sums, "H", richest_chain(sums, "S"))).of(label)};
  Variables whole = amounts_of(part.steps, "");
  for (const auto& [figure, name] : {std::pair(&StepClass::w, "W"),
                                     {&StepClass::bytes, "bytes"},
                                     {&StepClass::compute_seconds, "compute"}}) {
    const double most = sums[richest_chain(sums, name)].at(name);
    if (std::exchange(whole[name], most) != most) scale_to(part.steps, figure, most);
  }
  for (const Variables& sum : sums) {
    const auto share = [&](const char* name, double otherwise) {
      return whole.at(name) > 0 ? sum.at(name) / whole.at(name) : otherwise;
    };
    const double supersteps = share("S", 1);
    const double h = share("H", supersteps);
    // Without work, what is priced as compute is the copying of the traffic.
    const double w = share("W", h);
    part.chains.push_back({supersteps, h, w, share("compute", w)});
  }
  if (std::ranges::count(part.chains, ChainShare{}) == std::ssize(chains)) part.chains.clear();
  return part;
}

}  // namespace bsp::detail
