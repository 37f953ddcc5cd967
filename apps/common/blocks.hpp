#pragma once

#include <algorithm>
#include <cstdint>

namespace apps {

/// Consecutive indices on each rank; the first n % p ranks have one more than the others.
class Blocks {
 public:
  Blocks(std::int64_t n, int p) : n_(n), short_length_(n / p), long_count_(n % p) {}

  [[nodiscard]] std::int64_t size() const { return n_; }
  [[nodiscard]] std::int64_t first(int rank) const {
    return (rank * short_length_) + std::min<std::int64_t>(rank, long_count_);
  }
  [[nodiscard]] std::int64_t local_size(int rank) const { return first(rank + 1) - first(rank); }
  [[nodiscard]] int owner(std::int64_t index) const {
    const std::int64_t in_long = long_count_ * (short_length_ + 1);
    return static_cast<int>(index < in_long ? index / (short_length_ + 1)
                                            : long_count_ + ((index - in_long) / short_length_));
  }

 private:
  std::int64_t n_;
  std::int64_t short_length_;
  std::int64_t long_count_;
};

}  // namespace apps
