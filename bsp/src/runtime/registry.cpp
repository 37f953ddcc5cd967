#include "runtime/registry.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bsp::detail {
namespace {

constexpr std::size_t most_named = 8;

}  // namespace

std::unique_ptr<Container> Registry::create(Engine& engine, ContainerKind kind,
                                            const ElementType& type,
                                            std::source_location location) {
  auto container = std::make_unique<Container>(engine, next_id_, kind, type, location);
  entries_.push_back({next_id_++, container.get(), nullptr});
  signature_.add(static_cast<std::uint64_t>(kind)).add(type.signature);
  if (kind >= ContainerKind::queue) ++queue_count_;
  return container;
}

void Registry::retire(std::unique_ptr<Container> container) noexcept {
  if (container->kind >= ContainerKind::queue) --queue_count_;
  container->endpoint = nullptr;
  container->data = nullptr;
  container->foreign = nullptr;
  container->storage.release();
  container->mailbox.release();
  const auto entry = std::ranges::lower_bound(entries_, container->id, {}, &Entry::id);
  entry->retired = std::move(container);
  ++retired_count_;
}

void Registry::drop_retired() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.retired != nullptr; });
  retired_count_ = 0;
}

void Registry::trim() {
  if (queue_count_ == 0) return;
  for (const Entry& entry : entries_) {
    if (entry.container->kind >= ContainerKind::queue) entry.container->mailbox.trim();
  }
}

void Registry::disown_all() noexcept {
  for (const Entry& entry : entries_) entry.container->engine = nullptr;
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
