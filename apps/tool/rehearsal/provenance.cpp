#include "tool/rehearsal/provenance.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/ledger_detection.hpp>
#include <bsp/cost/ledger.hpp>

#include "common/hash.hpp"
#include "common/parse.hpp"
#include "tool/launching/program_file.hpp"

namespace apps::tool {
namespace {

namespace fs = std::filesystem;

std::string checksum_of(std::istream& stream) {
  std::uint64_t sum = 0;
  for (std::uint64_t word = 0;
       stream.read(reinterpret_cast<char*>(&word), sizeof word).gcount() > 0; word = 0)
    sum = splitmix64(sum ^ word);
  return fmt::format("{:016x}", sum);
}

class RehearsedRun {
 public:
  /// Nothing for a ledger that `bsp rehearse` did not write.
  [[nodiscard]] static std::optional<RehearsedRun> of(const std::string& path) {
    RehearsedRun run;
    try {
      const auto header = nlohmann::json::parse(bsp::ledger_header(path));
      const nlohmann::json& rehearsal = header.at("rehearsal");
      run.provenance_ = {rehearsal.at("pattern"), rehearsal.at("command"),
                         rehearsal.at("executable")};
    } catch (const nlohmann::json::exception&) {
      return std::nullopt;
    }
    run.path_ = path;
    run.folder_ = fs::canonical(fs::absolute(path).parent_path());
    return run;
  }

  void require_like(RehearsedRun& other) {
    if (folder_ != other.folder_) return;
    const bool is_same_build = provenance_.executable == other.provenance_.executable;
    if (is_same_build && differs_only_in_size(other)) return;
    const bool looks_the_same = !is_same_build && program_name() == other.program_name();
    throw bsp::FileError(
        path_, fmt::format("is a run of {}, but {} is of {}; remove the runs that you do not want, "
                           "or, to use both, give them in two folders",
                           shown(), other.path_,
                           looks_the_same ? "another build of that program" : other.shown()));
  }

 private:
  [[nodiscard]] fs::path program_name() const {
    return provenance_.command.empty() ? "" : fs::path(provenance_.command[0]).filename();
  }

  [[nodiscard]] std::string shown() const {
    return bsp::printable(fmt::format("'{}'", fmt::join(provenance_.command, " ")));
  }

  const bsp::Ledger& ledger() {
    if (!ledger_) {
      ledger_ = bsp::Ledger::scan_records(path_);
      ledger_->totals = std::vector<bsp::RankTotals>();
      ledger_->timeline = std::vector<bsp::TimelineSpan>();
    }
    return *ledger_;
  }

  /// Whether the ledger records `value` as p or as a parameter, so that a fit can use it.
  bool declares(double value) {
    return value == ledger().p || std::ranges::any_of(ledger().parameters, [&](const auto& item) {
             return item.second == value;
           });
  }

  /// Splits a word such as "1e6" or "--size=1e6" into its prefix and its number.
  static std::pair<std::string, std::optional<double>> split_number(const std::string& word) {
    const std::size_t start = word.find('=') + 1;
    return {word.substr(0, start), parse_all<double>(word.substr(start))};
  }

  bool differs_only_in_size(RehearsedRun& other) {
    const Provenance& theirs = other.provenance_;
    // The first word is skipped: a path may be spelt in several ways, and the checksum covers it.
    if (provenance_.pattern.size() != theirs.pattern.size() ||
        provenance_.command.size() != theirs.command.size())
      return false;
    if (theirs.pattern.empty() || std::equal(theirs.pattern.begin() + 1, theirs.pattern.end(),
                                             provenance_.pattern.begin() + 1))
      return true;
    int differences = 0;
    bool are_all_declared = true;
    for (std::size_t i = 1; i < theirs.command.size(); ++i) {
      if (provenance_.command[i] == theirs.command[i]) continue;
      const auto [own_flag, own] = split_number(provenance_.command[i]);
      const auto [their_flag, their] = split_number(theirs.command[i]);
      if (!own || !their || own_flag != their_flag) return false;
      if (*own == *their) continue;
      ++differences;
      are_all_declared = are_all_declared && declares(*own) && other.declares(*their);
    }
    // An argument may determine a parameter without being equal to it, as the side of a grid
    // determines n.
    return are_all_declared ||
           (differences == 1 && ledger().parameters != other.ledger().parameters);
  }

  std::string path_;
  fs::path folder_;
  Provenance provenance_;
  std::optional<bsp::Ledger> ledger_;
};

}  // namespace

void Provenance::add_to(nlohmann::ordered_json& header) const {
  header["rehearsal"] = {{"pattern", pattern}, {"command", command}, {"executable", executable}};
  if (!settings.empty()) header["rehearsal"]["set"] = settings;
  if (!inputs.empty()) header["rehearsal"]["inputs"] = inputs;
}

std::string executable_checksum(const std::vector<std::string>& command) {
  std::string checksums;
  for (const std::string& word : command) {
    const fs::path path = find_executable(word);
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) continue;
    std::ifstream file(path, std::ios::binary);
    std::string magic(SELFMAG, ' ');
    file.read(magic.data(), SELFMAG);
    if (&word == command.data() || magic == ELFMAG) checksums += checksum_of(file);
  }
  return text_checksum(checksums);
}

std::string text_checksum(const std::string& text) {
  std::istringstream stream(text);
  return checksum_of(stream);
}

void require_one_command(const std::vector<std::string>& ledger_paths) {
  std::vector<RehearsedRun> runs;
  for (const std::string& path : ledger_paths) {
    std::optional<RehearsedRun> run = RehearsedRun::of(path);
    if (!run) continue;
    for (RehearsedRun& earlier : runs) run->require_like(earlier);
    runs.push_back(std::move(*run));
  }
}

}  // namespace apps::tool
