#include "runtime/container.hpp"

#include <array>

#include <fmt/format.h>

#include "runtime/wording.hpp"

namespace bsp::detail {
namespace {

std::size_t write_record_bytes(ContainerKind kind, const ElementType& type) {
  return type.size_bytes + (kind == ContainerKind::queue ? 0 : sizeof(RecordTag));
}

}  // namespace

Container::Container(Engine& owner, std::uint64_t serial, ContainerKind container_kind,
                     const ElementType& element, std::source_location made_at)
    : engine(&owner),
      id(serial),
      kind(container_kind),
      type(element),
      location(made_at),
      write_streams({id, SectionKind::writes, write_record_bytes(kind, type), type.size_bytes}),
      read_streams({id, SectionKind::reads, sizeof(RecordTag), type.size_bytes}),
      landing_streams({id, SectionKind::landings, sizeof(void*), type.size_bytes}),
      storage(std::max(type.alignment, cache_line_bytes)),
      arrived(std::max(type.alignment, cache_line_bytes)) {}

void Container::set_elements(std::byte* first, std::size_t count) {
  endpoint->data = data = first;
  endpoint->size = size = count;
}

std::string Container::name() const {
  constexpr std::array nouns{"variable", "array", "queue"};
  return fmt::format("the {} made at {}", nouns.at(static_cast<std::size_t>(kind)),
                     source_line(location));
}

std::string Container::declaration() const {
  constexpr std::array templates{"Var", "Array", "Queue"};
  return fmt::format("{}<{}> at {}", templates.at(static_cast<std::size_t>(kind)),
                     type_name(*type.info), source_line(location));
}

}  // namespace bsp::detail
