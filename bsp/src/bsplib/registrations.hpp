#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::bsplib {

/// The memory that one process has registered. The address is 0 if the process registered NULL.
struct Area {
  std::uint64_t address;
  std::uint64_t size_bytes;

  [[nodiscard]] bool holds(std::size_t offset, std::size_t count) const {
    return offset <= size_bytes && count <= size_bytes - offset;
  }
};

/// The registrations made by bsp_push_reg. An association links the areas that the processes
/// registered in the same call. Each process knows the areas of all others, so it checks a put or
/// get at the call, and the target needs no lookup. Errors throw Misuse or UsageError.
class Registrations {
 public:
  void push(const void* address, std::size_t size_bytes);
  void pop(const void* address);

  /// The areas, indexed by rank, of the newest association of `address` that is in effect.
  [[nodiscard]] const Area* find(const void* address) {
    if (find_if_recent(address) == nullptr) [[unlikely]]
      look_up(address);
    return recent_areas_;
  }
  /// Like `find`, but returns null unless `address` is the cached result of the last `find`.
  [[nodiscard]] const Area* find_if_recent(const void* address) const {
    return address == recent_address_ ? recent_areas_ : nullptr;
  }

  [[nodiscard]] bool has_changes() const { return !pushes_.empty() || !pops_.empty(); }
  void pack_changes(detail::Buffer& packed) const;
  /// Called during a sync with each rank's output of `pack_changes`, which is empty for a rank
  /// without changes.
  void apply_changes(std::span<const detail::Bytes> by_rank);

 private:
  /// Ids count the calls of `push`, so an association has the same id on all processes.
  using Id = std::uint64_t;
  static constexpr Id of_null = ~Id{0};

  struct Association {
    const void* address;
    /// Indexed by rank. Empty until the sync at which the association takes effect.
    std::vector<Area> areas{};
    bool is_popped = false;
  };

  void look_up(const void* address);
  void remove(const std::map<Id, int>& popped_by);

  const void* recent_address_ = nullptr;
  const Area* recent_areas_ = nullptr;
  Id next_id_ = 0;
  std::map<Id, Association> associations_;
  /// The associations of each local address, oldest first.
  std::unordered_map<const void*, std::vector<Id>> by_address_;
  std::vector<Area> pushes_;
  std::vector<Id> pops_;
};

}  // namespace bsp::bsplib
