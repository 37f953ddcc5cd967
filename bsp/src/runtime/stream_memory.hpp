#pragma once

#include <memory>
#include <vector>

#include "runtime/gather_buffer.hpp"

namespace bsp::detail {

/// The buffers that a World lends to its streams, for one superstep each. The k-th stream to open
/// gets the k-th buffer, so their number and size follow the traffic, and not how many containers
/// and ranks were ever addressed.
class StreamMemory {
 public:
  [[nodiscard]] GatherBuffer& lend() {
    if (lent_count_ == buffers_.size()) [[unlikely]]
      buffers_.push_back(std::make_unique<GatherBuffer>());
    return *buffers_[lent_count_++];
  }
  [[nodiscard]] std::size_t lent_count() const { return lent_count_; }

  /// Takes all buffers back.
  void reclaim() {
    std::size_t used_bytes = 0;
    for (const auto& buffer : std::span(buffers_).first(lent_count_)) {
      used_bytes += buffer->copied().size();
      resident_bytes_ += buffer->copied().fresh_bytes();
    }
    recent_bytes_ = std::max(recent_bytes_, used_bytes);
    if (resident_bytes_ > kept_bytes) [[unlikely]]
      keep_to_budget();
    for (const auto& buffer : std::span(buffers_).first(lent_count_)) buffer->clear();
    lent_count_ = 0;
  }

  /// Gives back what has not been used since the last call. What is lent stays as it is.
  void trim();

 private:
  static constexpr std::size_t kept_bytes = std::size_t{2} << 20;

  void keep_to_budget();
  void count_resident();

  std::vector<std::unique_ptr<GatherBuffer>> buffers_;
  std::size_t lent_count_ = 0;
  std::size_t resident_bytes_ = 0;
  /// The most that one superstep has used since the last `trim`, and before that.
  std::size_t recent_bytes_ = 0;
  std::size_t earlier_bytes_ = 0;
};

}  // namespace bsp::detail
