#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "transport/mpi/communicator.hpp"
#include "transport/shared_heap.hpp"

namespace bsp::detail {

/// What each of some ranks does with a file of its own in shared memory.
struct FilePlan {
  std::size_t size_bytes;
  /// What may be touched from the start.
  std::span<const Extent> reserved;
  /// What a rank maps of every file.
  std::span<const Extent> windows;
};

struct SharedFiles {
  SharedFile own;
  /// All of this rank's file, to write.
  Mapping own_memory;
  /// By rank, and then as in the plan.
  std::vector<Mapping> windows;
};

/// A job's shared memory on one node.
class NodeMemory {
 public:
  /// Collective. If any rank has none to be had, null on all of them, with one warning.
  [[nodiscard]] static std::shared_ptr<NodeMemory> create(const Communicator& node);

  NodeMemory(SharedFile::Reach reach, Mapping notice_board);

  /// Collective over some ranks of the node: files that only their owners write. Empty on all if it
  /// fails on any.
  [[nodiscard]] std::optional<SharedFiles> share(const Communicator& ranks,
                                                 const FilePlan& plan) const;

  /// The same on all ranks of the node. A heap's file stays open to newcomers, so it takes
  /// `Reach::by_descriptor`.
  [[nodiscard]] bool has_heaps() const { return reach_ == SharedFile::Reach::by_descriptor; }
  /// Null if there is none.
  [[nodiscard]] SharedHeap* heap() const { return heap_.get(); }

  /// Says that memory has run short, unless a rank of the node has said so. `cause` is an `errno`.
  void report_shortage(int cause) const;

 private:
  SharedFile::Reach reach_;
  Mapping notice_board_;
  std::shared_ptr<SharedHeap> heap_;
};

}  // namespace bsp::detail
