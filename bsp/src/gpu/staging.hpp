#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "core/system.hpp"
#include "gpu/driver/driver.hpp"

namespace bsp::detail {

/// An arena of staging memory, which is handed out until the next wait and then reused. Allocating
/// pinned or device memory takes far longer than a copy.
class Staging {
 public:
  /// `allocate` must throw if memory has run out.
  explicit Staging(std::function<Allocation(std::size_t)> allocate)
      : allocate_(std::move(allocate)) {}

  [[nodiscard]] std::byte* take(std::size_t size_bytes) {
    constexpr std::size_t alignment = 256;
    constexpr std::size_t least_block_bytes = std::size_t{16} << 10;
    size_bytes = round_up(size_bytes, alignment);
    if (blocks_.empty() || size_bytes > capacity_bytes_ - used_bytes_) {
      const std::size_t wanted_bytes = std::max({size_bytes, total_bytes_, least_block_bytes});
      const std::size_t earlier_bytes = blocks_.empty() ? 0 : total_bytes_;
      blocks_.push_back(allocate_(wanted_bytes));
      total_bytes_ = earlier_bytes + wanted_bytes;
      capacity_bytes_ = wanted_bytes;
      used_bytes_ = 0;
    }
    return blocks_.back().get() + std::exchange(used_bytes_, used_bytes_ + size_bytes);
  }

  /// Makes all memory available again. If it took several blocks, they are freed, and the next is
  /// as large as all of them together. A large block that has long been mostly unused is freed.
  void reclaim() {
    constexpr std::size_t always_kept_bytes = std::size_t{4} << 20;
    constexpr int most_idle_rounds = 256;
    const bool is_idle =
        blocks_.size() <= 1 && total_bytes_ > always_kept_bytes && used_bytes_ < total_bytes_ / 4;
    idle_rounds_ = is_idle ? idle_rounds_ + 1 : 0;
    if (idle_rounds_ == most_idle_rounds) total_bytes_ = 0;
    if (blocks_.size() > 1 || total_bytes_ == 0) blocks_.clear();
    used_bytes_ = 0;
  }

  /// Frees all memory.
  void clear() { blocks_.clear(); }

 private:
  std::function<Allocation(std::size_t)> allocate_;
  std::vector<Allocation> blocks_;
  std::size_t total_bytes_ = 0;
  /// The capacity and the used part of the last block.
  std::size_t capacity_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  int idle_rounds_ = 0;
};

}  // namespace bsp::detail
