#pragma once

#include <stdexcept>
#include <string>

namespace bsp::bsplib {

/// A mistake that is found in a sync, but belongs to an earlier call.
class Misuse : public std::runtime_error {
 public:
  Misuse(const char* by_primitive, const std::string& cause)
      : std::runtime_error(cause), primitive(by_primitive) {}

  const char* primitive;
};

}  // namespace bsp::bsplib
