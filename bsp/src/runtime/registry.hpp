#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/container.hpp"
#include "runtime/signature.hpp"

namespace bsp::detail {

/// The containers of one World, by id. Ids count creations, so they agree between ranks.
/// A live container belongs to its handle, and a retired one to the registry.
class Registry {
 public:
  Registry() = default;
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry() { disown_all(); }

  [[nodiscard]] std::unique_ptr<Container> create(Engine& engine, ContainerKind kind,
                                                  const ElementType& type,
                                                  std::source_location location);
  /// Undoes the latest `create`, which nothing else has followed.
  void withdraw_newest() noexcept;
  void retire(std::unique_ptr<Container> container) noexcept;
  /// Null for one that was destroyed before this superstep.
  [[nodiscard]] Container* find(std::uint64_t id) const {
    const auto entry = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
    return entry != entries_.end() && entry->id == id ? entry->container : nullptr;
  }

  void end_superstep() {
    if (retired_count_ > 0) drop_retired();
    first_new_id_ = next_id_;
    new_notes_.clear();
  }
  /// After messages have reached a queue, so that `trim` need not visit the idle ones.
  void note_arrival(const Container& queue) {
    if (queue.mailbox.has_much_room()) [[unlikely]]
      large_queues_.insert(queue.id);
  }
  /// Gives back the memory that the queues have not needed since the last call.
  void trim();
  /// Leaves the live containers to their handles, with no World.
  void disown_all() noexcept;

  /// Covers the kind and type of every container made so far.
  [[nodiscard]] const Signature& signature() const { return signature_; }
  /// Adds something else on which all ranks must agree by the next sync.
  void note(std::uint32_t signature, std::string description);
  /// The containers and notes of this superstep, for a message.
  [[nodiscard]] std::string describe_new() const;

 private:
  struct Entry {
    std::uint64_t id;
    Container* container;
    std::unique_ptr<Container> retired;
  };

  void drop_retired();

  std::vector<Entry> entries_;
  std::size_t retired_count_ = 0;
  std::uint64_t lowest_retired_id_ = 0;
  std::uint64_t next_id_ = 0;
  std::uint64_t first_new_id_ = 0;
  Signature signature_;
  Signature signature_before_newest_;
  std::set<std::uint64_t> large_queues_;
  std::vector<std::string> new_notes_;
};

}  // namespace bsp::detail
