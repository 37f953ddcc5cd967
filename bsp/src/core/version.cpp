#include <bsp/core/version.hpp>

namespace bsp {

std::string_view version() noexcept {
  return BSP_VERSION;
}

std::string_view features() noexcept {
  return BSP_FEATURES;
}

}  // namespace bsp
