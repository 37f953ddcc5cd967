#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <bsp/core/error.hpp>

#include "cost/json/json_fields.hpp"

// Reading of JSON files that users write or edit: machines, GPUs and models.

namespace bsp::detail {

/// One JSON object in a hand-written file. It records which keys are looked up, so that it can
/// report the unknown ones. Its functions throw FieldError.
class JsonSection {
 public:
  /// `key` is the object's name in its parent, or empty for the whole file.
  JsonSection(const Json& object, std::string_view key);

  [[nodiscard]] const Json* find(std::string_view key);
  /// Like `find`, for a key on which no result depends, so that a misspelling is only a warning.
  [[nodiscard]] const Json* find_informational(std::string_view key);
  /// Throws if `key` is missing, and then names any key that looks like a misspelling of it.
  [[nodiscard]] const Json& required(std::string_view key);
  [[nodiscard]] std::string text(std::string_view key);
  /// Sets `value` to `read(json, key)` if the key is there. The default type picks among the
  /// overloads of a reader such as `as_amount`.
  template <class T, class Read = double (*)(const Json&, std::string_view)>
  void optional(std::string_view key, T& value, Read read) {
    if (const Json* found = find(key)) value = read(*found, key);
  }

  /// Adds a warning for each key that was never looked up. Throws if one is a misspelling of a
  /// missing key on which results depend, since the default would silently be used.
  void warn_of_the_rest(std::vector<std::string>& warnings) const;

 private:
  const Json& object_;
  std::set<std::string, std::less<>> known_;
  /// The known keys on which results depend.
  std::set<std::string, std::less<>> figures_;
};

/// A hand-written JSON file. It may have a byte-order mark, CRLF, and `//`, `/* */` or `#`
/// comments.
class HandwrittenFile {
 public:
  /// `kind` describes the file in error messages, after "expected". Throws FileError.
  HandwrittenFile(std::string path, std::string contents, std::string_view kind);
  [[nodiscard]] static HandwrittenFile read(const std::string& path, std::string_view kind);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Json& object() const { return object_; }
  /// Throws `error` as a FileError, with the line of its key.
  [[noreturn]] void rethrow(const FieldError& error) const;

 private:
  std::string path_;
  std::string contents_;
  Json object_;
};

/// Reads a Machine or a Gpu. Its name defaults to that of the file, and its warnings are prefixed
/// with the path. Throws FileError.
template <class Item>
[[nodiscard]] Item read_named(const HandwrittenFile& file, Item (*read_fields)(const Json&)) {
  try {
    Item item = read_fields(file.object());
    if (item.name.empty()) item.name = std::filesystem::path(file.path()).stem();
    for (std::string& warning : item.warnings) warning.insert(0, file.path() + ": ");
    return item;
  } catch (const FieldError& error) {
    file.rethrow(error);
  }
}

/// Whether the argument is a path, and not the name of a bundled machine or GPU.
[[nodiscard]] bool names_a_file(const std::string& path_or_name);

/// Returns the item called `name`, or throws a FileError that lists the names. `kinds` is the
/// plural for that message, such as "machines".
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
