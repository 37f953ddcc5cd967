#include "cost/network/exchange.hpp"

#include <algorithm>
#include <utility>

namespace bsp::detail {

Exchange Exchange::of(const Superstep& step, const Layout& layout) {
  return {
      .layout = layout,
      .locality = std::nullopt,
      .method = step.method,
      .addressed = step.shares ? step.shares->rest : Addressed{step.h, step.volume, step.partners},
      .requests = step.requests,
      .shares = step.shares,
      .collective = step.collective,
      .kept = step.kept,
      .is_among_neighbours = step.is_among_neighbours,
      .is_started = step.overlap.has_value(),
      .is_tested = step.overlap && step.overlap->is_tested,
      .pipelining = step.pipelining};
}

void FreshMemory::mark(Exchange& exchange, std::size_t label, double count) {
  const auto growth = [count](double& largest, double words) {
    const double before = std::exchange(largest, std::max(largest, words));
    return (largest - before) / std::max(count, 1.0);
  };
  // An MPI program brings its own buffers.
  if (exchange.method == Method::messages) return;
  // A put lands in an array that the program has filled before.
  if (!exchange.collective.empty() && !exchange.is_halo())
    exchange.fresh_result_words =
        growth(largest_results_[label], exchange.addressed.h + exchange.kept);
  if (exchange.method != Method::direct)
    exchange.fresh_buffer_words = growth(largest_buffer_, exchange.addressed.h);
}

}  // namespace bsp::detail
