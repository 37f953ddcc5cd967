#pragma once

#include <stdexcept>
#include <string>

namespace bsp::bsplib {

/// A usage error that is detected during a sync, but was caused by an earlier call of `primitive`.
class Misuse : public std::runtime_error {
 public:
  Misuse(const char* by_primitive, const std::string& cause)
      : std::runtime_error(cause), primitive(by_primitive) {}

  const char* primitive;
};

}  // namespace bsp::bsplib
