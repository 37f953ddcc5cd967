#include <bsp/runtime/sendable.hpp>

#include "runtime/signature.hpp"

namespace bsp::detail {

ElementType::ElementType(const std::type_info& type, std::size_t size, std::size_t aligned_to)
    : info(&type),
      size_bytes(size),
      alignment(aligned_to),
      signature(Signature().add(type).add(size).value()) {}

}  // namespace bsp::detail
