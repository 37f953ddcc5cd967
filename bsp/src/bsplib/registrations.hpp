#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "core/buffer.hpp"
#include "transport/transport.hpp"

namespace bsp::bsplib {

/// Registered memory of one process. Its address is 0 where that takes no part.
struct Area {
  std::uint64_t address;
  std::uint64_t size_bytes;

  [[nodiscard]] bool holds(std::size_t offset, std::size_t count) const {
    return offset <= size_bytes && count <= size_bytes - offset;
  }
};

/// The associations of bsp_push_reg. Each process knows every other's areas, so it checks its own
/// requests at the call, and a target needs no lookup. Mistakes throw Misuse or UsageError.
class Registrations {
 public:
  void push(const void* address, std::size_t size_bytes);
  void pop(const void* address);

  /// By rank: the areas of the newest association of `address` that is in effect.
  [[nodiscard]] const Area* find(const void* address) {
    if (find_if_recent(address) == nullptr) [[unlikely]]
      look_up(address);
    return recent_areas_;
  }
  /// Null unless the last `find` was of `address`.
  [[nodiscard]] const Area* find_if_recent(const void* address) const {
    return address == recent_address_ ? recent_areas_ : nullptr;
  }

  [[nodiscard]] bool has_changes() const { return !pushes_.empty() || !pops_.empty(); }
  void pack_changes(detail::Buffer& packed) const;
  /// In a sync: takes what each rank has packed, which is empty where it had no changes.
  void apply_changes(std::span<const detail::Bytes> by_rank);

 private:
  /// They count pushes, and so agree between processes.
  using Id = std::uint64_t;
  static constexpr Id of_null = ~Id{0};

  struct Association {
    const void* address;
    /// Empty until it is in effect.
    std::vector<Area> areas{};
    bool is_popped = false;
  };

  void look_up(const void* address);
  void remove(const std::map<Id, int>& popped_by);

  const void* recent_address_ = nullptr;
  const Area* recent_areas_ = nullptr;
  Id next_id_ = 0;
  std::map<Id, Association> associations_;
  /// Oldest first.
  std::unordered_map<const void*, std::vector<Id>> by_address_;
  std::vector<Area> pushes_;
  std::vector<Id> pops_;
};

}  // namespace bsp::bsplib
