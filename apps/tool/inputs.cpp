#include "tool/inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include <bsp/core/error.hpp>

#include "common/command_line.hpp"

namespace apps::tool {

namespace fs = std::filesystem;

std::vector<std::string> expand_folders(const std::vector<std::string>& given) {
  std::vector<std::string> paths;
  for (const std::string& path : given) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      paths.push_back(path);
      continue;
    }
    const std::size_t before = paths.size();
    for (const auto& file : fs::directory_iterator(path, ignored)) {
      if (file.path().extension() == ".jsonl") paths.push_back(file.path());
    }
    if (paths.size() == before)
      throw bsp::FileError(path, "is a folder with no ledger, NAME.jsonl, in it");
  }
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

void refuse_to_replace(const std::vector<std::string>& inputs, const std::string& output) {
  std::error_code ignored;
  if (!fs::is_regular_file(output, ignored)) return;
  // As when the shell has put the first of `-o *.jsonl` there.
  std::string start(64, ' ');
  std::ifstream(output).read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start.find("\"bsp-ledger\"") != std::string::npos)
    throw WrongUsage("-o would replace the ledger " + output);
  for (const std::string& path : inputs) {
    if (fs::equivalent(path, output, ignored))
      throw WrongUsage("-o would replace the input " + path);
  }
}

}  // namespace apps::tool
