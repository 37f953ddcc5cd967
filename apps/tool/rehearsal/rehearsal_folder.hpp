#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tool/rehearsal/provenance.hpp"

// The files of `bsp rehearse -o DIR`. The calls throw bsp::FileError.

namespace apps::tool {

/// The ledgers of one run. The program writes them into a temporary folder, and they move to their
/// final paths in DIR only if all are complete.
class RunLedgers {
 public:
  struct Kept {
    std::string path;
    int p = 0;
    /// The memory that the run added to its process.
    double data_bytes = 0;
    /// The ledgers of blocks on other numbers of ranks, and of further Environments.
    std::vector<std::string> other_paths;
  };

  /// S, W, H and the volume, for each rank count, phase, label and source.
  using Counts =
      std::map<std::tuple<int, std::string, std::string, std::string>, std::array<double, 4>>;

  /// Throws if the ledger's final path cannot be written, or is among the program's arguments,
  /// `words`.
  static void check_place(const std::filesystem::path& folder, const std::string& name,
                          const std::vector<std::string>& words);

  /// `name` is the ledger's file name without ".jsonl".
  RunLedgers(std::filesystem::path folder, std::string name);
  RunLedgers(const RunLedgers&) = delete;
  RunLedgers& operator=(const RunLedgers&) = delete;
  ~RunLedgers();

  /// The path to give the program in BSP_LEDGER.
  [[nodiscard]] std::string recording_path() const;

  /// Whether the program has begun a ledger.
  [[nodiscard]] bool is_begun() const;
  /// Whether the program has left this file beside its ledger, as the libraries that the tool
  /// preloads do.
  [[nodiscard]] bool has_companion(const char* extension) const;
  /// Removes all that the program has written, so that it can run again.
  void discard();

  /// Reads the ledgers, and returns why they cannot be kept, such as "wrote no ledger". Empty if
  /// they can.
  [[nodiscard]] std::string find_fault();
  /// These are of all its ledgers together; call `find_fault` first.
  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] bool has_run_in_one_process() const { return has_run_in_one_process_; }
  /// Moves the ledgers into DIR; call `find_fault` first. The ledger on `p` ranks, or else on the
  /// most, becomes NAME.jsonl. Each gains those of the `parameters` that the program did not
  /// declare.
  [[nodiscard]] Kept keep(int p, const Provenance& provenance,
                          const std::map<std::string, double>& parameters);
  /// After a failure, renames the ledgers that are not empty to ".partial", and returns their
  /// paths.
  [[nodiscard]] std::vector<std::string> keep_as_partial();

 private:
  struct Recorded {
    std::filesystem::path path;
    int p;
    double data_bytes;
    std::map<std::string, double> parameters;
  };

  [[nodiscard]] std::vector<std::filesystem::path> recorded_paths() const;
  [[nodiscard]] std::string place_of(std::size_t number, const char* extension) const;
  void remove_stale(std::size_t first_number, const char* extension) const;

  std::filesystem::path folder_;
  std::string name_;
  std::filesystem::path work_folder_;
  std::vector<Recorded> recorded_;
  Counts counts_;
  bool has_run_in_one_process_ = false;
};

/// A file lock that lets only one task do a rehearsal when a launcher has started several.
class RehearsalLock {
 public:
  /// `identity` distinguishes different rehearsals that write to the same folder.
  RehearsalLock(const std::filesystem::path& folder, const std::string& identity);
  RehearsalLock(const RehearsalLock&) = delete;
  RehearsalLock& operator=(const RehearsalLock&) = delete;
  ~RehearsalLock();

  [[nodiscard]] bool is_held_by_another() const { return is_held_by_another_; }

 private:
  std::filesystem::path path_;
  int descriptor_;
  bool is_held_by_another_;
};

}  // namespace apps::tool
