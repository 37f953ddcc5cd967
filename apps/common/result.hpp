#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <bsp/runtime/world.hpp>

namespace apps {

struct Field {
  std::string key;
  std::variant<bool, std::int64_t, double, std::string> value;
};

/// Prints an application's result on rank 0: the fields as one JSON object, or else the sentence.
void print_result(const bsp::World& world, bool as_json, const std::vector<Field>& fields,
                  const std::string& sentence);

/// Times the part of an application that counts, from a moment that all ranks share.
class Stopwatch {
 public:
  explicit Stopwatch(bsp::World& world) {
    world.sync("start");
    start_ = std::chrono::steady_clock::now();
  }

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_;
};

}  // namespace apps
