#pragma once

#include <charconv>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

/// A command line of `--name value` pairs, whose values are positive integers.
///
///     const Arguments arguments(argc, argv);
///     const int n = arguments.get("--n", 64);
class Arguments {
 public:
  Arguments(int argc, char** argv) : words_(argv, static_cast<std::size_t>(argc)) {}

  /// The value after `name`, or `fallback` if `name` is absent. Throws std::invalid_argument unless
  /// the value is a positive integer.
  [[nodiscard]] int get(std::string_view name, int fallback) const {
    for (std::size_t i = 1; i < words_.size(); ++i) {
      if (words_[i] != name) continue;
      const std::string text = i + 1 < words_.size() ? words_[i + 1] : "";
      int value = 0;
      const char* end = text.data() + text.size();
      if (std::from_chars(text.data(), end, value).ptr == end && value > 0) return value;
      throw std::invalid_argument(std::string(name) + " needs a positive integer");
    }
    return fallback;
  }

 private:
  std::span<char*> words_;
};
