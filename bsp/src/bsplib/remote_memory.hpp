#pragma once

#include <optional>
#include <vector>

#include <bsp/runtime/detail/array_handle.hpp>

#include "bsplib/registrations.hpp"

namespace bsp::bsplib {

/// Puts and gets on registered areas. For the runtime all of a process's memory is one array of
/// bytes, so requests keep their order where areas overlap.
class RemoteMemory {
 public:
  explicit RemoteMemory(World& world);

  [[nodiscard]] Registrations& registrations() { return registrations_; }

  /// The index in `rank`'s array of byte `offset` of its registered area. Throws UsageError unless
  /// the area holds `size_bytes` from there.
  [[nodiscard]] std::uint64_t locate(int rank, const void* registered, std::size_t offset,
                                     std::size_t size_bytes) {
    const Area& area = registrations_.find(registered)[rank];
    if (!area.holds(offset, size_bytes)) [[unlikely]]
      throw_outside(rank, area, offset, size_bytes);
    return area.address + offset - first_address;
  }

  void put(int rank, std::uint64_t index, detail::Bytes values) {
    Batch& batch = batches_[rank];
    if (!batch.takes(values.size())) [[unlikely]]
      return put_slowly(rank, index, values);
    batch.cursor = detail::copy_short_bytes(detail::store(batch.cursor, index), values);
  }
  /// The fast path of `locate` and `put`, for a value that fits the open batch and an address that
  /// was the last one looked up. It calls no function, so its caller need not save registers.
  /// Returns false, having done nothing, in any other case.
  template <std::size_t SizeBytes>
  [[nodiscard]] bool try_put(int rank, const void* registered, std::size_t offset,
                             const void* value) {
    const Area* areas = registrations_.find_if_recent(registered);
    Batch& batch = batches_[rank];
    if (areas == nullptr || !areas[rank].holds(offset, SizeBytes) || !batch.takes(SizeBytes))
      return false;
    const std::uint64_t index = areas[rank].address + offset - first_address;
    batch.cursor = detail::copy_bytes(detail::store(batch.cursor, index),
                                      {static_cast<const std::byte*>(value), SizeBytes});
    return true;
  }
  void put_unbuffered(int rank, std::uint64_t index, detail::Bytes values);
  void get(int rank, std::uint64_t index, detail::MutableBytes into) {
    array_.get(rank, index, into);
  }
  void get_unbuffered(int rank, std::uint64_t index, detail::MutableBytes into) {
    array_.get_unbuffered(rank, index, into);
  }

  /// Passes all batched puts to the runtime. Call it before each sync.
  void flush() {
    if (!open_ranks_.empty()) flush_all();
  }

 private:
  /// The address of element 0 of the array, which cannot be null.
  static constexpr std::uintptr_t first_address = 1;

  /// Consecutive short puts of equal length to one rank. See ArrayHandle::put_batch.
  struct Batch {
    std::byte* cursor = nullptr;
    /// Another put fits while `cursor` is below this. Null while the batch is closed.
    std::byte* limit = nullptr;
    std::size_t piece_bytes = 0;
    detail::Buffer room;

    [[nodiscard]] bool takes(std::size_t size_bytes) const {
      return size_bytes == piece_bytes && cursor < limit;
    }
  };

  [[noreturn]] static void throw_outside(int rank, Area area, std::size_t offset,
                                         std::size_t size_bytes);
  void put_slowly(int rank, std::uint64_t index, detail::Bytes values);
  void hand_over(int rank);
  void flush_all();

  Registrations registrations_;
  detail::ArrayHandle array_;
  std::vector<Batch> batches_;
  std::vector<int> open_ranks_;
};

}  // namespace bsp::bsplib
