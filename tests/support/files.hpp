#pragma once

#include <string>
#include <string_view>

// Temporary files for tests, and the paths of their inputs.

namespace test {

/// A temporary folder, which is removed when this object is destroyed.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name) const;
  /// Writes a file in the folder, and returns its path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view contents) const;

 private:
  std::string folder_;
};

[[nodiscard]] std::string read_file(const std::string& path);

/// The path of `name` in the source tree.
[[nodiscard]] std::string source_file(std::string_view name);

/// Whether the optional folder of real inputs, BSP_TEST_DATA, is present.
[[nodiscard]] bool has_real_data();
[[nodiscard]] std::string real_data(std::string_view name);
/// The skip message, by which CTest recognises a test that lacks its real inputs.
inline constexpr const char* no_real_data = "the folder of real inputs is absent";

}  // namespace test
