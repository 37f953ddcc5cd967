#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <bsp/core/bytes.hpp>

#include "core/clock.hpp"
#include "transport/shared_file.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// Memory for this rank's long arrays, to which the other ranks of its node can write.
class SharedHeap : public std::enable_shared_from_this<SharedHeap> {
 public:
  /// Tells another rank where some bytes lie. As first made: in ordinary memory.
  struct Whereto {
    SharedFile::Address file{};
    Extent block{};
    std::uint64_t offset_in_block = 0;

    [[nodiscard]] bool is_shared() const { return block.size_bytes != 0; }
  };

  explicit SharedHeap(SharedFile file) : file_(std::move(file)) {}

  /// False in a child of fork(), whose blocks are private copies and which must leave the file
  /// alone.
  [[nodiscard]] bool is_of_this_process() const;

  /// Null, with the cause in `errno`, if there is no room.
  [[nodiscard]] std::unique_ptr<SharedBlock> allocate(std::size_t size_bytes);
  [[nodiscard]] Whereto locate(Bytes bytes) const;

  /// A place in another rank's heap, valid until the next call. Null if it cannot be mapped.
  [[nodiscard]] std::byte* reach(const Whereto& place);
  /// Closes the windows onto other heaps that have long been out of use.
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

  /// Frees the block if it is to keep nothing.
  void shrink(std::byte* data, std::size_t kept_bytes) noexcept;

  SharedFile file_;
  /// Offsets are never used twice, so a window onto a freed block harms nobody.
  std::uint64_t end_ = 0;
  /// An array that has outlived its World may be destroyed on any thread.
  mutable std::mutex blocks_mutex_;
  std::map<const std::byte*, Block> blocks_;
  /// The latest used is last.
  std::vector<Window> windows_;
};

}  // namespace bsp::detail
