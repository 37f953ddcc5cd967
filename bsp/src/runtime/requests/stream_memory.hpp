#pragma once

#include <memory>
#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// A send buffer that mixes copied bytes with references to the caller's memory, called splices.
class GatherBuffer {
 public:
  [[nodiscard]] Buffer& copied() { return copied_; }
  [[nodiscard]] bool has_splices() const { return !splices_.empty(); }
  [[nodiscard]] std::size_t size() const { return copied_.size() + spliced_bytes_; }

  /// Appends `bytes` without copying them.
  void splice(Bytes bytes) {
    splices_.push_back({copied_.size(), bytes});
    spliced_bytes_ += bytes.size();
  }

  void clear() {
    copied_.clear();
    splices_.clear();
    spliced_bytes_ = 0;
  }

  /// Replaces the splices by copies, and returns their size.
  std::size_t copy_splices();

  /// Appends the contents to `segments`, in order. Some copied bytes must precede each splice.
  void gather(int rank, std::vector<Segment>& segments) const {
    std::size_t offset = 0;
    for (const Splice& splice : splices_) {
      segments.push_back({rank, copied_.bytes().subspan(offset, splice.offset - offset)});
      segments.push_back({rank, splice.bytes});
      offset = splice.offset;
    }
    if (offset < copied_.size()) segments.push_back({rank, copied_.bytes().subspan(offset)});
  }

 private:
  struct Splice {
    std::size_t offset;
    Bytes bytes;
  };

  Buffer copied_;
  std::vector<Splice> splices_;
  std::size_t spliced_bytes_ = 0;
};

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

  /// Frees the memory that has not been used since the last call, except in lent buffers.
  void trim();

 private:
  static constexpr std::size_t kept_bytes = std::size_t{2} << 20;

  void keep_to_budget();
  void count_resident();

  std::vector<std::unique_ptr<GatherBuffer>> buffers_;
  std::size_t lent_count_ = 0;
  std::size_t resident_bytes_ = 0;
  /// The peak use of one superstep since the last `trim`, and in the period before that.
  std::size_t recent_bytes_ = 0;
  std::size_t earlier_bytes_ = 0;
};

}  // namespace bsp::detail
