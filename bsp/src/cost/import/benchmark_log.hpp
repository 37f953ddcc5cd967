#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <bsp/core/error.hpp>

namespace bsp::detail::importer {

struct LogLine {
  std::uint64_t number;
  /// Without a launcher's label, and with one space between words.
  std::string text;

  [[nodiscard]] std::vector<std::string_view> words() const;
  /// The cells of a row, trimmed and without quotes. There is at least one.
  [[nodiscard]] std::vector<std::string_view> fields(char separator) const;
  [[nodiscard]] LogLine in_lower_case() const;
  [[nodiscard]] bool contains(std::string_view part) const;
  /// The rest of the line after the first `key`, trimmed; none if there is no such key.
  [[nodiscard]] std::optional<std::string_view> after(std::string_view key) const;
};

/// The output of a job: of one benchmark or several, among whatever else the job printed.
class BenchmarkLog {
 public:
  /// Throws FileError.
  explicit BenchmarkLog(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The lines that are not blank.
  [[nodiscard]] const std::vector<LogLine>& lines() const { return lines_; }
  /// Whether the file ends in this line, with no line break.
  [[nodiscard]] bool is_unfinished(const LogLine& line) const { return line.number == unfinished_; }

  [[nodiscard]] FileError remark(const LogLine& line, const std::string& cause) const;
  /// Throws that remark.
  [[noreturn]] void refuse(const LogLine& line, const std::string& cause) const;
  /// The first word of `text`, a part of `line`. Throws FileError unless it is a number above 0.
  [[nodiscard]] double positive(const LogLine& line, std::string_view text) const;
  /// Likewise for a number of cores, ranks or nodes.
  [[nodiscard]] int count(const LogLine& line, std::string_view text) const;
  /// Likewise for a size with its unit, in lower case: "805.3 mb".
  [[nodiscard]] double bytes(const LogLine& line, std::string_view text) const;
  /// The bytes per second of the unit in a heading, in lower case: "(gib/s)", "max_mbytes_per_sec".
  /// Throws FileError if there is none.
  [[nodiscard]] double rate_unit(const LogLine& line, std::string_view text) const;
  /// A GPU's bytes per second, from a number in that unit. Throws FileError if it cannot be one.
  [[nodiscard]] double rate(const LogLine& line, std::string_view text, double unit_bytes) const;

 private:
  std::string path_;
  std::vector<LogLine> lines_;
  std::uint64_t unfinished_ = 0;
};

[[nodiscard]] constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

[[nodiscard]] std::string in_lower_case(std::string_view text);

/// The runs of letters and digits in a name, in lower case.
[[nodiscard]] std::vector<std::string> name_parts(const std::string& name);

}  // namespace bsp::detail::importer
