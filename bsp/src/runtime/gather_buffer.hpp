#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Bytes to send: some copied here, some left where they are.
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

  /// Appends all to `pieces`. Some copied bytes must come before each splice.
  void gather(int rank, std::vector<Piece>& pieces) const {
    std::size_t offset = 0;
    for (const Splice& splice : splices_) {
      pieces.push_back({rank, copied_.bytes().subspan(offset, splice.offset - offset)});
      pieces.push_back({rank, splice.bytes});
      offset = splice.offset;
    }
    if (offset < copied_.size()) pieces.push_back({rank, copied_.bytes().subspan(offset)});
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
