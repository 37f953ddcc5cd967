#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/definition.hpp"

// What the completion scripts of bash and zsh share.

namespace apps::manual {

/// What a shell offers as the value of an argument.
struct Candidates {
  enum class Paths : std::uint8_t { none, files, folders };

  std::vector<std::string> words;
  Paths paths;

  [[nodiscard]] static Candidates of(const ArgumentDefinition& argument);
};

/// `text` as one word of bash or zsh, in which nothing is expanded.
[[nodiscard]] std::string shell_quoted(const std::string& text);

}  // namespace apps::manual
