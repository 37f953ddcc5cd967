#pragma once

#include <string>
#include <string_view>

namespace test {

/// A folder that is removed with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name) const;
  /// Returns the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view contents) const;

 private:
  std::string folder_;
};

[[nodiscard]] std::string read_file(const std::string& path);

[[nodiscard]] std::string source_file(std::string_view name);

[[nodiscard]] bool has_real_data();
[[nodiscard]] std::string real_data(std::string_view name);
/// CTest looks for these words.
inline constexpr const char* no_real_data = "the folder of real inputs is absent";

}  // namespace test
