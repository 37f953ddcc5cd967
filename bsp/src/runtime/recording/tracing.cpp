#include "runtime/recording/tracing.hpp"

#include <dlfcn.h>

namespace bsp::detail {

SuperstepTracer* active_tracer() {
  static const auto find =
      reinterpret_cast<SuperstepTracer* (*)()>(dlsym(RTLD_DEFAULT, SuperstepTracer::finder_name));
  return find != nullptr ? find() : nullptr;
}

}  // namespace bsp::detail
