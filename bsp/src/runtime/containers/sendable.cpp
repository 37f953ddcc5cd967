#include <bsp/runtime/sendable.hpp>

#include "runtime/channel/signature.hpp"
#include "runtime/containers/index_types.hpp"

namespace bsp::detail {

ElementType::ElementType(const std::type_info& type, std::size_t size, std::size_t aligned_to)
    : info(&type),
      size_bytes(size),
      alignment(aligned_to),
      signature(Signature().add(type).add(size).value()) {}

std::size_t IndexList::operator[](std::size_t place) const {
  return with_index_type(*this, [&]<class Index>(Index) {
    return static_cast<std::size_t>(
        load<Index>(static_cast<const std::byte*>(data) + (place * sizeof(Index))));
  });
}

}  // namespace bsp::detail
