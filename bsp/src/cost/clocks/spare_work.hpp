#pragma once

#include <deque>

#include "cost/clocks/price.hpp"

namespace bsp::detail {

/// The work of the latest supersteps that has hidden no exchange yet. One that was started before
/// they ended can still hide behind it.
class SpareWork {
 public:
  /// The spare seconds between the start of the exchange and that of its own superstep.
  [[nodiscard]] double head_start(const Price& price) const;
  /// Uses up `hidden_seconds`, the earliest work first, and keeps the rest of the superstep's.
  void add(const Superstep& step, const Price& price, double hidden_seconds);

 private:
  struct Stretch {
    WorkAmount amount;
    double spare_seconds;
  };

  /// Calls `visit(place, seconds)` for the stretches that `price`'s exchange spans, the latest
  /// first.
  void for_each_spanned(const Price& price, FunctionRef<void(std::size_t, double)> visit) const;

  std::deque<Stretch> stretches_;
};

}  // namespace bsp::detail
