#include <bsp/core/version.hpp>

namespace bsp {

std::string_view version() noexcept {
  return BSP_VERSION;
}

}  // namespace bsp
