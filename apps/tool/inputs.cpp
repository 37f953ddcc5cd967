#include "tool/inputs.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/ledger_detection.hpp>

#include "common/application.hpp"
#include "tool/rehearsal/provenance.hpp"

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

std::vector<std::string> inputs_of(std::vector<std::string> paths, const Target& target) {
  paths.insert(paths.end(), target.machines.begin(), target.machines.end());
  paths.push_back(target.gpu);
  return paths;
}

void warn_of_later_runs(const std::vector<std::string>& ledger_paths) {
  for (const std::string& path : ledger_paths) {
    std::error_code ignored;
    const std::string later = bsp::partial_ledger_path(
        fs::is_symlink(path, ignored) ? fs::canonical(path, ignored).string() : path);
    if (bsp::holds_ledger(later) &&
        fs::last_write_time(later, ignored) >= fs::last_write_time(path, ignored)) {
      print_warnings({fmt::format(
          "{} is of an earlier run; the latest did not end well, or is still going, and is in {}",
          path, later)});
    }
  }
}

bsp::Model fit_ledgers(const std::vector<std::string>& ledger_paths) {
  warn_of_later_runs(ledger_paths);
  require_one_command(ledger_paths);
  return bsp::fit_model(ledger_paths);
}

}  // namespace apps::tool
