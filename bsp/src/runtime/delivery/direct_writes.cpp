#include "runtime/delivery/direct_writes.hpp"

#include <algorithm>
#include <map>

#include "runtime/delivery/array_access.hpp"

namespace bsp::detail {
namespace {

std::size_t message_bytes(const Section& section) {
  return section.kind == SectionKind::direct_messages ? load<std::uint64_t>(section.records.data())
                                                      : section.records.size();
}

/// For each queue that gets messages by rendezvous, reserves space for all of this superstep's
/// messages, and returns its address.
std::map<const Container*, std::byte*> make_rooms(std::span<const Section> writes,
                                                  Transport& transport) {
  std::map<Container*, std::size_t> totals;
  for (const Section& section : writes) {
    if (section.kind == SectionKind::direct_messages) totals[section.container] = 0;
  }
  for (const Section& section : writes) {
    if (const auto total = totals.find(section.container); total != totals.end())
      total->second += message_bytes(section);
  }
  std::map<const Container*, std::byte*> rooms;
  for (const auto& [queue, total] : totals)
    rooms[queue] = queue->receive_buffer.make_room(total, &transport);
  return rooms;
}

}  // namespace

void DirectWrites::plan(std::span<const Section> writes, Transport& transport) {
  puts_.clear();
  destinations_.clear();
  auto rooms = make_rooms(writes, transport);
  for (const Section& section : writes) {
    const Container* container = section.container;
    if (const auto room = rooms.find(container); room != rooms.end()) {
      if (section.kind == SectionKind::direct_messages)
        destinations_.push_back({section.source, {room->second, message_bytes(section)}});
      room->second += message_bytes(section);
    }
    if (section.kind != SectionKind::direct_writes) continue;
    const auto note = [&](Form form, Range range) {
      if (form != Form::direct_range) return;
      puts_.push_back({container, range, destinations_.size(), container->is_retired()});
      destinations_.push_back({section.source, {}});
    };
    for_each_write(*container, section.records, {section.source, transport.rank()}, note);
  }
  std::ranges::sort(puts_, {},
                    [](const Put& put) { return std::pair(put.array->id, put.range.first); });
  mark_overlaps(writes, transport.rank());
  place_puts();
}

void DirectWrites::mark_overlaps(std::span<const Section> writes, int rank) {
  const auto array_of = [](const Put& put) { return put.array->id; };
  const auto end_of = [](const Put& put) { return put.range.first + put.range.count; };
  for (const Section& section : writes) {
    const auto rivals = std::ranges::equal_range(puts_, section.container->id, {}, array_of);
    if (rivals.empty() || rivals.front().is_staged) continue;
    bool overlaps = std::ranges::adjacent_find(rivals, [&](const Put& left, const Put& right) {
                      return end_of(left) > right.range.first;
                    }) != rivals.end();
    const auto check = [&](Form form, Range range) {
      if (overlaps || form == Form::direct_range) return;
      const auto next = std::ranges::upper_bound(rivals, range.first, {}, end_of);
      overlaps = next != rivals.end() && next->range.first < range.first + range.count;
    };
    for_each_write(*section.container, section.records, {section.source, rank}, check);
    for (Put& put : rivals) put.is_staged = overlaps;
  }
}

void DirectWrites::place_puts() {
  const auto size_of = [](const Put& put) { return put.range.count * put.array->type.size_bytes; };
  std::size_t staged_bytes = 0;
  for (const Put& put : puts_) staged_bytes += put.is_staged ? size_of(put) : 0;
  staging_.clear();
  staging_.reserve(staged_bytes);
  for (const Put& put : puts_) {
    std::byte* room = put.is_staged
                          ? staging_.extend(size_of(put))
                          : put.array->data + (put.range.first * put.array->type.size_bytes);
    destinations_[put.place].bytes = {room, size_of(put)};
  }
}

}  // namespace bsp::detail
