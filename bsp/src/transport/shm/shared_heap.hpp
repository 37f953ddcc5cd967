#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <bsp/core/bytes.hpp>

#include "core/clock.hpp"
#include "transport/shm/shared_file.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Allocates this rank's large arrays in a shared file, so that the other ranks of its node can
/// write to them directly. It also caches this rank's mappings (windows) of the other ranks'
/// blocks.
class SharedHeap : public std::enable_shared_from_this<SharedHeap> {
 public:
  /// Tells another rank where some bytes are in the heap. A default Location means private memory.
  struct Location {
    SharedFile::Address file{};
    Extent block{};
    std::uint64_t offset_in_block = 0;

    [[nodiscard]] bool is_shared() const { return block.size_bytes != 0; }
  };

  explicit SharedHeap(SharedFile file) : file_(std::move(file)) {}

  /// False in a child of fork(), whose blocks are private copies and which must not modify the
  /// file.
  [[nodiscard]] bool is_of_this_process() const;

  /// Null, with the cause in `errno`, if there is no room.
  [[nodiscard]] std::unique_ptr<SharedBlock> allocate(std::size_t size_bytes);
  [[nodiscard]] Location locate(Bytes bytes) const;

  /// The address of `place`, which is in another rank's heap, valid until the next call. Null if it
  /// cannot be mapped.
  [[nodiscard]] std::byte* reach(const Location& place);
  /// Unmaps the windows that have not been used recently.
  void trim();

 private:
  struct Block {
    Extent extent;
    Mapping mapping;
  };
  struct Window {
    SharedFile::Address file;
    Block block;
    Nanoseconds used = 0;
  };

  class OwnBlock;

  /// Shrinks a block to `kept_bytes`, or frees it if that is 0.
  void shrink(std::byte* data, std::size_t kept_bytes) noexcept;

  SharedFile file_;
  /// The file offset of the next block. Offsets are never reused, so a stale window onto a freed
  /// block cannot alias a new one.
  std::uint64_t end_ = 0;
  /// An array that has outlived its World may be destroyed on any thread.
  mutable std::mutex blocks_mutex_;
  std::map<const std::byte*, Block> blocks_;
  /// Ordered from least to most recently used.
  std::vector<Window> windows_;
};

}  // namespace bsp::detail
