#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <typeinfo>

namespace bsp::detail {

/// A hash of what all ranks must agree on. It is the same in every process.
class Signature {
 public:
  constexpr Signature& add(std::uint64_t value) {
    state_ = (state_ ^ value) * 0x9e37'79b9'7f4a'7c15;
    state_ ^= state_ >> 32;
    return *this;
  }
  constexpr Signature& add(std::string_view text) {
    for (const char c : text) state_ = (state_ * 131) + static_cast<unsigned char>(c);
    return add(text.size());
  }
  Signature& add(const std::type_info& type) { return add(std::string_view(type.name())); }

  [[nodiscard]] constexpr std::uint32_t value() const { return static_cast<std::uint32_t>(state_); }

 private:
  std::uint64_t state_ = 1;
};

/// The name of a call, with a hash of it that costs nothing at run time.
struct Operation {
  consteval Operation(const char* literal) : name(literal), signature(Signature().add(name)) {}

  std::string_view name;
  Signature signature;
};

}  // namespace bsp::detail
