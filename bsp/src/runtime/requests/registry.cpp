#include "runtime/requests/registry.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bsp::detail {
namespace {

constexpr std::size_t most_named = 8;

}  // namespace

std::unique_ptr<Container> Registry::create(PendingRequests& requests, ContainerKind kind,
                                            const ElementType& type,
                                            std::source_location location) {
  auto container = std::make_unique<Container>(requests, next_id_, kind, type, location);
  entries_.push_back({next_id_, container.get(), nullptr});
  ++next_id_;
  signature_before_newest_ = signature_;
  signature_.add(static_cast<std::uint64_t>(kind)).add(type.signature);
  return container;
}

void Registry::withdraw_newest() noexcept {
  entries_.pop_back();
  --next_id_;
  signature_ = signature_before_newest_;
}

void Registry::retire(std::unique_ptr<Container> container) noexcept {
  container->retire();
  if (retired_count_++ == 0 || container->id < lowest_retired_id_)
    lowest_retired_id_ = container->id;
  const auto entry = std::ranges::lower_bound(entries_, container->id, {}, &Entry::id);
  entry->retired = std::move(container);
  entry->outlasts_sync = is_sync_started_;
}

void Registry::drop_retired() {
  // Short-lived containers have the highest ids, so starting here skips the long-lived ones.
  const auto first = std::ranges::lower_bound(entries_, lowest_retired_id_, {}, &Entry::id);
  const auto is_over = [](const Entry& entry) { return entry.retired && !entry.outlasts_sync; };
  const auto kept_end = std::remove_if(first, entries_.end(), is_over);
  retired_count_ = 0;
  for (Entry& entry : std::span(first, kept_end))
    retired_count_ += std::exchange(entry.outlasts_sync, false) ? 1 : 0;
  entries_.erase(kept_end, entries_.end());
}

void Registry::trim() {
  std::erase_if(large_queues_, [&](std::uint64_t id) {
    Container* queue = find(id);
    if (queue != nullptr) queue->receive_buffer.trim();
    return queue == nullptr || !queue->receive_buffer.has_much_room();
  });
}

void Registry::disown_all() noexcept {
  for (const Entry& entry : entries_) entry.container->requests = nullptr;
  entries_.clear();
  retired_count_ = 0;
}

void Registry::note(std::uint32_t signature, std::string description) {
  signature_.add(signature);
  if (new_notes_.size() < most_named) new_notes_.push_back(std::move(description));
}

std::string Registry::describe_new() const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (entry.id < first_new_id_ || names.size() > most_named) continue;
    names.push_back(names.size() < most_named ? entry.container->declaration()
                                              : fmt::format("{} more", next_id_ - entry.id));
  }
  names.insert(names.end(), new_notes_.begin(), new_notes_.end());
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace bsp::detail
