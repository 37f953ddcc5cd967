#include "cost/json/json_section.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "core/spelling.hpp"

namespace bsp::detail {
namespace {

/// Leaves ample room: a model with thousands of labels takes a few MiB.
constexpr std::size_t most_file_bytes = std::size_t{16} << 20;

bool looks_like(std::string_view typed, std::string_view key) {
  // Any two keys of one letter are one edit apart.
  if (key.size() == 1) return !typed.empty() && edit_distance(typed.substr(0, 1), key) == 0;
  return typed.size() <= 2 * key.size() && edit_distance(typed, key) <= 2;
}

/// Replaces `#` comments by spaces. The JSON parser handles the other kinds of comment itself.
void blank_out_hash_comments(std::string& text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto end_of = [&](const char* mark) {
      return std::min(text.find(mark, at + 1), text.size());
    };
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (text.compare(at, 2, "/*") == 0) {
      at = end_of("*/") + 1;
    } else if (text.compare(at, 2, "//") == 0) {
      at = end_of("\n");
    } else if (text[at] == '#') {
      std::fill_n(&text[at], end_of("\n") - at, ' ');
    }
  }
}

}  // namespace

JsonSection::JsonSection(const Json& object, std::string_view key) : object_(object) {
  if (!object.is_object()) throw FieldError(key, "must be an object, {...}");
}

const Json* JsonSection::find(std::string_view key) {
  figures_.emplace(key);
  return find_informational(key);
}

const Json* JsonSection::find_informational(std::string_view key) {
  known_.emplace(key);
  const auto found = object_.find(key);
  return found == object_.end() ? nullptr : &*found;
}

const Json& JsonSection::required(std::string_view key) {
  if (const Json* found = find(key)) return *found;
  for (const auto& [typed, value] : object_.items()) {
    if (!known_.contains(typed) && looks_like(typed, key))
      throw FieldError(key, fmt::format("is missing; is \"{}\" meant for it?", printable(typed)));
  }
  throw FieldError(key, "is missing");
}

std::string JsonSection::text(std::string_view key) {
  known_.emplace(key);
  return detail::text(object_, key);
}

void JsonSection::warn_of_the_rest(std::vector<std::string>& warnings) const {
  for (const auto& item : object_.items()) {
    if (known_.contains(item.key())) continue;
    for (const std::string& key : figures_) {
      if (!object_.contains(key) && is_misspelling(item.key(), key))
        throw misspelt_key(item.key(), key);
    }
    const auto meant = std::ranges::find_if(known_, [&](const std::string& key) {
      return !object_.contains(key) && looks_like(item.key(), key);
    });
    warnings.push_back(
        fmt::format("the field {} is unknown, and ignored{}", excerpt(item.key()),
                    meant == known_.end() ? "" : "; is it meant for \"" + *meant + "\"?"));
  }
}

HandwrittenFile::HandwrittenFile(std::string path, std::string contents, std::string_view kind)
    : path_(std::move(path)), contents_(std::move(contents)) {
  blank_out_hash_comments(contents_);
  if (trimmed(without_byte_order_mark(contents_)).empty())
    throw FileError(path_, 1, fmt::format("the file is empty; expected {}", kind));
  if (contents_.substr(0, 40).find("\"bsp-ledger\"") != std::string::npos)
    throw FileError(path_, 1, fmt::format("this is a ledger; expected {}", kind));
  object_ = parse_object(contents_, path_, 1);
}

HandwrittenFile HandwrittenFile::read(const std::string& path, std::string_view kind) {
  std::ifstream file = open_text_file(path);
  std::string contents;
  for (std::array<char, 4096> block{}; file.read(block.data(), block.size()).gcount() > 0;) {
    contents.append(block.data(), file.gcount());
    if (contents.size() > most_file_bytes)
      throw FileError(path, fmt::format("is larger than 16 MiB; expected {}", kind));
  }
  return {path, std::move(contents), kind};
}

void HandwrittenFile::rethrow(const FieldError& error) const {
  // For a nested key such as "between.l", each component is searched for after the one before it.
  std::size_t at = 0;
  for (std::string_view rest = error.key(); !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('.'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    const std::size_t found = contents_.find(fmt::format("\"{}\"", part), at);
    if (found != std::string::npos) at = found;
  }
  throw FileError(path_, 1 + std::ranges::count(contents_.substr(0, at), '\n'), error.what());
}

bool names_a_file(const std::string& path_or_name) {
  std::error_code ignored;
  return path_or_name.find_first_of("/.") != std::string::npos ||
         (std::filesystem::exists(path_or_name, ignored) &&
          !std::filesystem::is_directory(path_or_name, ignored));
}

}  // namespace bsp::detail
