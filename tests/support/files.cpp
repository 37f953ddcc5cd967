#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace test {

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "bsp-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const {
  return folder_ + "/" + std::string(name);
}

std::string Scratch::write(std::string_view name, std::string_view contents) const {
  std::ofstream(path(name), std::ios::binary) << contents;
  return path(name);
}

std::string read_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

std::string source_file(std::string_view name) {
  return BSP_SOURCES "/" + std::string(name);
}

bool has_real_data() {
  return std::filesystem::is_directory(real_data("matrices"));
}

std::string real_data(std::string_view name) {
  return BSP_TEST_DATA "/" + std::string(name);
}

}  // namespace test
