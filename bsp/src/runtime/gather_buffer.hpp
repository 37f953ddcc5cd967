#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Bytes to send: some copied here, some left where they are.
class GatherBuffer {
 public:
  /// A place between bytes, which stays valid when the buffer grows.
  struct Mark {
    std::size_t offset = 0;
    std::size_t splice_count = 0;
  };

  [[nodiscard]] Buffer& copied() { return copied_; }
  [[nodiscard]] const Buffer& copied() const { return copied_; }
  [[nodiscard]] bool has_splices() const { return !splices_.empty(); }
  [[nodiscard]] std::size_t size() const { return copied_.size() + spliced_bytes_; }
  [[nodiscard]] Mark end() const { return {copied_.size(), splices_.size()}; }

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

  /// Appends to `pieces` what lies between two marks.
  void gather(Mark from, Mark to, int rank, std::vector<Piece>& pieces) const {
    const auto add_copied = [&](std::size_t until) {
      if (until > from.offset) {
        pieces.push_back({rank, copied_.bytes().subspan(from.offset, until - from.offset)});
      }
      from.offset = until;
    };
    for (std::size_t i = from.splice_count; i < to.splice_count; ++i) {
      add_copied(splices_[i].offset);
      pieces.push_back({rank, splices_[i].bytes});
    }
    add_copied(to.offset);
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

}  // namespace bsp::detail
