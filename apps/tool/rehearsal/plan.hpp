#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace apps::tool {

/// One run of a rehearsal.
struct Run {
  int p;
  /// The ledger's file name, without the folder and ".jsonl".
  std::string name;
  /// The values of --set, as typed and as numbers.
  std::map<std::string, std::string> texts{};
  std::map<std::string, double> parameters{};

  /// The values of "p" and of the parameters.
  [[nodiscard]] std::map<std::string, double> sizes() const;
  /// `text` with this run's values in place of {p} and of the parameters' placeholders. "${n}" is
  /// left alone in a file, where it is a variable of LAMMPS or of a shell.
  [[nodiscard]] std::string fill_in(std::string text, bool is_file = false) const;
  [[nodiscard]] std::vector<std::string> fill_in(std::vector<std::string> words) const;
};

/// An input file with placeholders, of which each run gets a copy that is filled in.
struct InputTemplate {
  std::string path;
  std::string text;
  /// Where the program expects the copy. Empty if its arguments name the file instead.
  std::string place;
};

/// What `bsp rehearse` is to run.
struct Plan {
  /// The program and its arguments, with their placeholders.
  std::vector<std::string> pattern;
  std::vector<InputTemplate> inputs;
  std::vector<Run> runs;

  /// Takes the values of --ranks, --set and --input. A parameter that is not in the arguments is
  /// looked for in the files that they name. Throws WrongUsage or bsp::FileError.
  Plan(std::vector<std::string> words, const std::string& ranks,
       const std::vector<std::string>& assignments, const std::vector<std::string>& input_options);

  /// The arguments of --input that give `inputs`.
  [[nodiscard]] std::vector<std::string> input_options() const;
};

/// The filled-in input files of one run, which last as long as this object.
class RunInputs {
 public:
  /// Throws bsp::FileError if one cannot be written, or would replace a file.
  RunInputs(const Plan& plan, const Run& run);
  RunInputs(const RunInputs&) = delete;
  RunInputs& operator=(const RunInputs&) = delete;
  ~RunInputs() { remove(); }

  /// The program and its arguments.
  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }

 private:
  void remove();

  std::vector<std::string> words_;
  std::vector<std::filesystem::path> written_;
};

}  // namespace apps::tool
