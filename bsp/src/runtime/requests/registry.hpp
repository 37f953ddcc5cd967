#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/channel/signature.hpp"
#include "runtime/requests/container.hpp"

namespace bsp::detail {

/// The containers of one World, by id. Ids count creations, so they agree between ranks.
/// A live container belongs to its handle, and a retired one to the registry.
class Registry {
 public:
  Registry() = default;
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry() { disown_all(); }

  [[nodiscard]] std::unique_ptr<Container> create(PendingRequests& requests, ContainerKind kind,
                                                  const ElementType& type,
                                                  std::source_location location);
  /// Undoes the latest `create`. The registry must not have changed since.
  void withdraw_newest() noexcept;
  void retire(std::unique_ptr<Container> container) noexcept;
  /// Returns null for a container that was destroyed before this superstep.
  [[nodiscard]] Container* find(std::uint64_t id) const {
    const auto entry = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
    return entry != entries_.end() && entry->id == id ? entry->container : nullptr;
  }

  /// At the start of a split sync: what is made or destroyed from here on belongs to the next
  /// superstep.
  void start_sync() {
    forget_news();
    is_sync_started_ = true;
  }
  void end_superstep() {
    if (retired_count_ > 0) drop_retired();
    if (!std::exchange(is_sync_started_, false)) forget_news();
  }
  /// Call this when messages reach a queue. It lists the large queues, so that `trim` need not
  /// visit the others.
  void note_arrival(const Container& queue) {
    if (queue.receive_buffer.has_much_room()) [[unlikely]]
      large_queues_.insert(queue.id);
  }
  /// Gives back the memory that the queues have not needed since the last call.
  void trim();
  /// Detaches the live containers from the World, and frees the retired ones.
  void disown_all() noexcept;

  /// A hash of the kind and type of every container made so far, and of every `note`.
  [[nodiscard]] const Signature& signature() const { return signature_; }
  /// Adds to the signature another value on which all ranks must agree at the next sync.
  void note(std::uint32_t signature, std::string description);
  [[nodiscard]] bool has_news() const { return first_new_id_ != next_id_ || !new_notes_.empty(); }
  /// Lists the containers and notes of this superstep, for an error message.
  [[nodiscard]] std::string describe_new() const;

 private:
  struct Entry {
    std::uint64_t id;
    Container* container;
    std::unique_ptr<Container> retired;
    /// Set if it was retired during a split sync, and so may hold requests of the next superstep.
    bool outlasts_sync = false;
  };

  void forget_news() {
    first_new_id_ = next_id_;
    new_notes_.clear();
  }
  void drop_retired();

  std::vector<Entry> entries_;
  std::size_t retired_count_ = 0;
  std::uint64_t lowest_retired_id_ = 0;
  std::uint64_t next_id_ = 0;
  std::uint64_t first_new_id_ = 0;
  bool is_sync_started_ = false;
  Signature signature_;
  Signature signature_before_newest_;
  std::set<std::uint64_t> large_queues_;
  std::vector<std::string> new_notes_;
};

}  // namespace bsp::detail
