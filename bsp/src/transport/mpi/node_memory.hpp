#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "transport/mpi/wrappers/communicator.hpp"
#include "transport/shm/shared_heap.hpp"

namespace bsp::detail {

/// The size and the use of the shared-memory file that each rank of a group creates.
struct FilePlan {
  std::size_t size_bytes;
  /// The extents that are backed by memory from the start.
  std::span<const Extent> reserved;
  /// The extents that each rank maps of every rank's file.
  std::span<const Extent> windows;
};

/// One rank's file, and its mappings of the files of all ranks in the group.
struct SharedFiles {
  SharedFile own;
  /// A writable mapping of this rank's whole file.
  Mapping own_memory;
  /// Ordered by rank, and within a rank as in `FilePlan::windows`.
  std::vector<Mapping> windows;
};

/// A job's shared memory on one node.
class NodeMemory {
 public:
  /// Collective. If any rank cannot set up shared memory, returns null on all ranks and prints one
  /// warning.
  [[nodiscard]] static std::shared_ptr<NodeMemory> create(const Communicator& node);

  NodeMemory(SharedFile::OpenMethod reach, Mapping shortage_flag);

  /// Collective over some ranks of the node: each creates a file and maps the others' read-only.
  /// The result is empty on all ranks if that fails on any.
  [[nodiscard]] std::optional<SharedFiles> share(const Communicator& ranks,
                                                 const FilePlan& plan) const;

  /// The same on all ranks of the node. Peers may open a heap's file at any time, so a name could
  /// never be removed, and heaps require `OpenMethod::by_descriptor`.
  [[nodiscard]] bool has_heaps() const { return reach_ == SharedFile::OpenMethod::by_descriptor; }
  /// This rank's heap, or null if it has none.
  [[nodiscard]] SharedHeap* heap() const { return heap_.get(); }

  /// Warns that shared memory has run out, at most once per node. `cause` is an `errno` value.
  void report_shortage(int cause) const;

 private:
  SharedFile::OpenMethod reach_;
  Mapping shortage_flag_;
  std::shared_ptr<SharedHeap> heap_;
};

}  // namespace bsp::detail
