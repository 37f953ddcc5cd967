#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <bsp/core/error.hpp>

#include "cost/json_fields.hpp"

namespace bsp::detail {

/// One object of a file that people type. It notes which keys are asked for, so that it can name
/// the rest. Its calls throw FieldError.
class JsonSection {
 public:
  /// `key` is where the object stands; empty for the whole file.
  JsonSection(const Json& object, std::string_view key);

  [[nodiscard]] const Json* find(std::string_view key);
  /// For a key on which no result depends.
  [[nodiscard]] const Json* find_remark(std::string_view key);
  /// Names a key that looks like a misspelling of a missing one.
  [[nodiscard]] const Json& required(std::string_view key);
  [[nodiscard]] std::string text(std::string_view key);
  /// Sets `value` to `read(json, key)` if the key is there.
  template <class T, class Read>
  void optional(std::string_view key, T& value, Read read) {
    if (const Json* found = find(key)) value = read(*found, key);
  }

  /// A sentence for each key that nobody has asked for. Throws if one is a misspelling of an absent
  /// figure, whose default would otherwise take its place.
  void warn_of_the_rest(std::vector<std::string>& warnings) const;

 private:
  const Json& object_;
  std::set<std::string, std::less<>> known_;
  /// The known keys on which results depend.
  std::set<std::string, std::less<>> figures_;
};

/// A JSON file as people save it: with a byte-order mark, CRLF, and `//`, `/* */` or `#` comments.
class TypedFile {
 public:
  /// `kind` completes "expected ...". Throws FileError.
  TypedFile(std::string path, std::string contents, std::string_view kind);
  [[nodiscard]] static TypedFile read(const std::string& path, std::string_view kind);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Json& object() const { return object_; }
  /// Throws it as a FileError, with the line on which its key stands.
  [[noreturn]] void rethrow(const FieldError& error) const;

 private:
  std::string path_;
  std::string contents_;
  Json object_;
};

/// Reads something with a `name` and `warnings`, and makes both speak of the file. Throws
/// FileError.
template <class Item>
[[nodiscard]] Item read_named(const TypedFile& file, Item (*read_fields)(const Json&)) {
  try {
    Item item = read_fields(file.object());
    if (item.name.empty()) item.name = std::filesystem::path(file.path()).stem();
    for (std::string& warning : item.warnings) warning.insert(0, file.path() + ": ");
    return item;
  } catch (const FieldError& error) {
    file.rethrow(error);
  }
}

/// Whether the user means a file, and not something that is bundled.
[[nodiscard]] bool names_a_file(const std::string& path_or_name);

/// `kinds` completes "the bundled ...". Throws FileError.
template <class Item>
[[nodiscard]] Item find_by_name(const std::vector<Item>& bundled, const std::string& name,
                                const std::string& kinds) {
  std::string names;
  for (const Item& item : bundled) {
    if (item.name == name) return item;
    names += (names.empty() ? "" : ", ") + item.name;
  }
  throw FileError(name, "is neither a file nor one of the bundled " + kinds + ": " + names);
}

}  // namespace bsp::detail
