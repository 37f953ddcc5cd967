#include "tool/rehearsal/rehearsal_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include <bsp/core/input_file.hpp>
#include <bsp/core/ledger_detection.hpp>
#include <bsp/core/output_file.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/cost/profile.hpp>

namespace apps::tool {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// The subfolder for a run's additional ledgers. `bsp fit DIR` does not read it.
constexpr const char* other_blocks_folder = "other-blocks";

std::string line_of(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void copy_ledger(const std::string& from, const std::string& to, const Provenance& provenance,
                 const std::map<std::string, double>& more_parameters) {
  bsp::OutputFile output(to, provenance.command, bsp::OutputFile::Content::ledger);
  std::ifstream file = bsp::open_text_file(from);
  std::string line;
  std::getline(file, line);
  Json header = Json::parse(line);
  provenance.add_to(header);
  output.write(line_of(header));
  if (!more_parameters.empty())
    output.write(line_of({{"record", "parameters"}, {"values", more_parameters}}));
  while (std::getline(file, line)) output.write(line += '\n');
  if (file.bad()) throw bsp::FileError(from, "reading failed before the end of the file");
  output.commit();
}

}  // namespace

void RunLedgers::check_place(const fs::path& folder, const std::string& name,
                             const std::vector<std::string>& words) {
  const fs::path path = folder / (name + ".jsonl");
  std::error_code ignored;
  // Opening and closing a FIFO would give its reader an end of file.
  if (fs::is_fifo(path, ignored)) return;
  const bsp::OutputFile trial(path, words, bsp::OutputFile::Content::ledger);
}

RunLedgers::RunLedgers(fs::path folder, std::string name)
    : folder_(std::move(folder)), name_(std::move(name)) {
  std::string pattern = folder_ / (name_ + ".running-XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr)
    throw bsp::FileError(folder_, "cannot write: " + std::generic_category().message(errno));
  work_folder_ = pattern;
}

RunLedgers::~RunLedgers() {
  // This fails, as it should, if a ledger is still in it.
  std::error_code ignored;
  fs::remove(work_folder_, ignored);
}

std::string RunLedgers::recording_path() const {
  return fs::absolute(work_folder_ / "ledger.jsonl");
}

std::vector<fs::path> RunLedgers::recorded_paths() const {
  std::vector<fs::path> paths{fs::directory_iterator(work_folder_), {}};
  std::erase_if(paths, [](const fs::path& path) {
    return path.extension() != ".jsonl" && path.extension() != ".partial";
  });
  // In the order of their numbers: ledger.jsonl, ledger.2.jsonl, ..., ledger.10.jsonl.
  std::ranges::sort(paths, {},
                    [](const fs::path& path) { return std::pair(path.native().size(), path); });
  return paths;
}

std::string RunLedgers::place_of(std::size_t number, const char* extension) const {
  if (number == 1) return folder_ / (name_ + extension);
  return folder_ / other_blocks_folder / fmt::format("{}.{}{}", name_, number, extension);
}

bool RunLedgers::is_begun() const {
  return !recorded_paths().empty();
}

bool RunLedgers::has_companion(const char* extension) const {
  return fs::exists(recording_path() + extension);
}

void RunLedgers::discard() {
  for (const fs::path& path : std::vector<fs::path>{fs::directory_iterator(work_folder_), {}})
    fs::remove_all(path);
  recorded_.clear();
  counts_.clear();
  has_run_in_one_process_ = false;
}

std::string RunLedgers::find_fault() {
  const char* const cut_short =
      "left a ledger that is cut short, as by a full disk, ulimit -f or an exit inside a block";
  for (const fs::path& path : recorded_paths()) {
    if (fs::is_empty(path)) return cut_short;
    bsp::Ledger ledger =
        bsp::Ledger::scan(path, [&](const bsp::Ledger& so_far, const bsp::Superstep& step) {
          if (so_far.is_from_mpi_calls) return;
          // Labels beyond the limit are told apart by their source alone.
          const std::string label = counts_.size() < bsp::Profile::most_labels ? step.label : "";
          auto& sums = counts_[{so_far.p, step.phase, label, step.source}];
          std::ranges::transform(sums, std::array{1.0, step.w, step.h, step.volume}, sums.begin(),
                                 std::plus{});
        });
    has_run_in_one_process_ = ledger.is_in_one_process();
    if (!ledger.error.empty()) return "recorded a failure: " + bsp::printable(ledger.error);
    if (ledger.is_partial) return cut_short;
    recorded_.push_back(
        {path, ledger.p, ledger.data_bytes * ledger.p, std::move(ledger.parameters)});
  }
  if (!recorded_.empty()) return "";
  return "wrote no ledger: it neither started MPI nor ran a block of bsp's, or sets "
         "Options::ledger itself";
}

RunLedgers::Kept RunLedgers::keep(int p, const Provenance& provenance,
                                  const std::map<std::string, double>& parameters) {
  const auto main = std::ranges::max_element(
      recorded_, {}, [&](const Recorded& each) { return std::pair(each.p == p, each.p); });
  std::rotate(recorded_.begin(), main, main + 1);
  if (recorded_.size() > 1) fs::create_directory(folder_ / other_blocks_folder);

  Kept kept{place_of(1, ".jsonl"), recorded_[0].p, recorded_[0].data_bytes, {}};
  for (std::size_t number = 1; number <= recorded_.size(); ++number) {
    const Recorded& ledger = recorded_[number - 1];
    std::map<std::string, double> undeclared = parameters;
    for (const auto& [name, value] : ledger.parameters) undeclared.erase(name);
    copy_ledger(ledger.path, place_of(number, ".jsonl"), provenance, undeclared);
    fs::remove(ledger.path);
    if (number > 1) kept.other_paths.push_back(place_of(number, ".jsonl"));
  }
  remove_stale(recorded_.size() + 1, ".jsonl");
  remove_stale(1, ".partial");
  return kept;
}

/// Removes the ledgers from `first_number` on that an earlier run of this name left.
void RunLedgers::remove_stale(std::size_t first_number, const char* extension) const {
  std::error_code ignored;
  for (std::size_t number = first_number; bsp::holds_ledger(place_of(number, extension)); ++number)
    fs::remove(place_of(number, extension), ignored);
}

std::vector<std::string> RunLedgers::keep_as_partial() {
  std::vector<std::string> kept;
  for (const fs::path& path : recorded_paths()) {
    std::error_code error;
    if (fs::is_empty(path, error)) {
      fs::remove(path, error);
      continue;
    }
    // Rename and do not copy, since the disk may be full. If that fails, the ledger stays in place.
    const fs::path place = place_of(kept.size() + 1, ".partial");
    const bool is_free = !fs::exists(fs::symlink_status(place, error)) || bsp::holds_ledger(place);
    fs::create_directory(place.parent_path(), error);
    if (is_free) fs::rename(path, place, error);
    kept.push_back(is_free && !error ? place : path);
  }
  return kept;
}

RehearsalLock::RehearsalLock(const fs::path& folder, const std::string& identity)
    : path_(folder / (".lock-" + text_checksum(identity))),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)),
      // Where there are no locks every task rehearses, which is slow but loses nothing.
      is_held_by_another_(flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {}

RehearsalLock::~RehearsalLock() {
  if (descriptor_ < 0) return;
  if (!is_held_by_another_) unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace apps::tool
