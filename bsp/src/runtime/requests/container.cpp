#include "runtime/requests/container.hpp"

#include <array>

#include <fmt/format.h>

#include <bsp/runtime/detail/codec.hpp>

#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

std::size_t write_record_bytes(ContainerKind kind, const ElementType& type) {
  return type.size_bytes + (kind >= ContainerKind::queue ? 0 : sizeof(RecordTag));
}

}  // namespace

Container::Container(PendingRequests& owner, std::uint64_t serial, ContainerKind container_kind,
                     const ElementType& element, std::source_location made_at)
    : requests(&owner),
      id(serial),
      kind(container_kind),
      type(element),
      location(made_at),
      write_streams({id, kind >= ContainerKind::queue ? SectionKind::messages : SectionKind::writes,
                     write_record_bytes(kind, type), type.size_bytes}),
      read_streams({id, SectionKind::reads, sizeof(RecordTag), type.size_bytes}),

      storage(std::max(type.alignment, cache_line_bytes)),
      receive_buffer(std::max(type.alignment, cache_line_bytes)) {}

void Container::retire() noexcept {
  has_left_callers_memory = is_callers_memory && on_device == nullptr && storage.bytes().empty();
  endpoint = nullptr;
  data = nullptr;
  on_device = nullptr;
  storage.release();
  receive_buffer.release();
}

void Container::set_elements(std::byte* first, std::size_t count) {
  endpoint->data = data = first;
  endpoint->size = size = count;
}

std::size_t Container::enqueue(int source, Bytes records) {
  std::size_t count = records.size() / type.size_bytes;
  std::size_t payload_bytes = records.size();
  if (kind >= ContainerKind::encoded_queue) {
    count = payload_bytes = 0;
    for (Decoder decoder(records); !decoder.done(); ++count) {
      payload_bytes += decoder.length();
      decoder.take(decoder.length());
    }
  }
  receive_buffer.add(source, records, count);
  return payload_bytes;
}

std::string Container::name() const {
  constexpr std::array nouns{"variable", "array", "queue", "queue", "variable"};
  return fmt::format("the {} made at {}", nouns.at(static_cast<std::size_t>(kind)),
                     source_line(location));
}

std::string Container::declaration() const {
  constexpr std::array templates{"Var", "Array", "Queue", "Queue", "Var"};
  return fmt::format("{}<{}> at {}", templates.at(static_cast<std::size_t>(kind)),
                     type_name(*type.info), source_line(location));
}

}  // namespace bsp::detail
