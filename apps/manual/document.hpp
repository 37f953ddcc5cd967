#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

// A man page, apart from the format in which it is written.

namespace apps::manual {

struct Block {
  enum class Kind : std::uint8_t { paragraph, item, term, code };

  Kind kind;
  /// Except in code, backticks enclose literal text.
  std::string text;
  /// For Kind::term: what `text` explains.
  std::string term = {};
};

struct Section {
  std::string heading;
  std::vector<Block> blocks = {};
};

struct Page {
  /// As "bsp predict".
  std::string command;
  /// As "bsp-predict".
  std::string name;
  std::string summary;
  std::vector<Section> sections;
};

/// A stretch of a block's text in one style.
struct Span {
  /// A reference is the name of another page, without its "(1)".
  enum class Style : std::uint8_t { plain, literal, reference };

  Style style;
  std::string text;
};

/// Throws std::runtime_error if a backtick is not closed.
[[nodiscard]] std::vector<Span> spans_of(const std::string& text);

/// Reads the sections of a text in the format of README.md. Includes are found under `root`.
[[nodiscard]] std::vector<Section> read_sections(const std::filesystem::path& file,
                                                 const std::filesystem::path& root);

}  // namespace apps::manual
