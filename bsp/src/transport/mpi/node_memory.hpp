#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "transport/mpi/communicator.hpp"
#include "transport/shared_heap.hpp"

namespace bsp::detail {

/// A file of each of some ranks, which all of them have mapped.
struct SharedFiles {
  SharedFile own;
  std::vector<Mapping> by_rank;
};

/// A job's shared memory on one node.
class NodeMemory {
 public:
  /// Collective. If any rank has none to be had, null on all of them, with one warning.
  [[nodiscard]] static std::shared_ptr<NodeMemory> create(const Communicator& node);

  NodeMemory(SharedFile::Reach reach, Mapping notice_board);

  /// Collective over some ranks of the node: files of `size_bytes`, in which `reserved` may be
  /// touched, and which only their owners write. Empty on all if it fails on any.
  [[nodiscard]] std::optional<SharedFiles> share(const Communicator& ranks, std::size_t size_bytes,
                                                 std::span<const Extent> reserved) const;

  /// The same on all ranks of the node. A heap's file stays open to newcomers, so it takes
  /// `Reach::by_descriptor`.
  [[nodiscard]] bool has_heaps() const { return reach_ == SharedFile::Reach::by_descriptor; }
  /// Null if there is none.
  [[nodiscard]] SharedHeap* heap() const { return heap_.get(); }

  /// Says that memory has run short, unless a rank of the node has said so.
  void report_shortage() const;

 private:
  SharedFile::Reach reach_;
  Mapping notice_board_;
  std::shared_ptr<SharedHeap> heap_;
};

}  // namespace bsp::detail
