#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <bsp/cost/law.hpp>
#include <bsp/cost/prediction.hpp>
#include <bsp/cost/run_summary.hpp>

namespace bsp {

/// How the distances between ranks that trade messages grow with p.
enum class Topology : std::uint8_t {
  /// Not at all, as on a ring or along a space-filling curve.
  line,
  /// As on a `balanced_grid` of two dimensions, whose last axis runs fastest.
  grid_2d,
  /// As on a `balanced_grid` of three dimensions, whose last axis runs fastest.
  grid_3d,
  /// As `grid_2d`, with the axes in reverse order.
  reversed_grid_2d,
  /// As `grid_3d`, with the axes in reverse order.
  reversed_grid_3d,
  /// In proportion to p, as in an all-to-all.
  global,
};

/// The laws of one kernel's launches in a ModelPart, or of its copies in one direction.
struct OperationLaws {
  /// Names the operations. Its launch gives their shape where no run does.
  GpuOperation typical{};
  /// By name: "count", and the sums "items", "flops" and "bytes". A missing one is 0.
  std::map<std::string, Law> laws{};
};

/// The laws of the supersteps with one phase, label and collective: an entry of `phases` in a model
/// file (docs/formats.md).
struct ModelPart {
  /// As `Superstep::phase`.
  std::string phase{};
  /// As `Superstep::label`. Labels that differ only in a number may have been merged into one.
  std::string label{};
  /// As `Superstep::collective`; or "pipeline" or "serial pipeline" for the steps of a full
  /// pipeline.
  std::string collective{};
  /// The protocol of the traffic, where no run says otherwise.
  Method method = Method::requests;
  /// As `Shares::are_reduced`.
  bool are_shares_reduced = false;
  /// Tells what share of the traffic leaves a node at any p.
  Topology topology = Topology::line;
  /// By name: "S", "W", "H", "compute" and others. A missing one is 0, or has the default that
  /// docs/formats.md gives.
  std::map<std::string, Law> laws{};
  /// As `Superstep::is_among_neighbours`.
  bool is_among_neighbours = false;
  /// As `Overlap::is_tested`.
  bool is_tested = false;
  /// The laws of its kernels and copies. Empty without GPU work.
  std::vector<OperationLaws> gpu{};
};

/// The `bsp rehearse` command that made a model's ledgers.
struct RehearsalCommand {
  /// The program and its arguments, with placeholders such as {n}.
  std::vector<std::string> words{};
  /// Where the ledgers are, and where a further rehearsal should put its own.
  std::string folder{};
  /// The value of each placeholder but {p}, in the model's variables.
  std::map<std::string, Formula> settings{};
  /// The arguments of --input.
  std::vector<std::string> inputs{};
};

/// The costs of a program as laws in p and its parameters.
///
///     const std::vector<std::string> paths{"p4.jsonl", "p16.jsonl", "p64.jsonl"};
///     const bsp::Model model = bsp::fit_model(paths);
///     const bsp::Machine machine = bsp::Machine::find("infiniband-200g");
///     const bsp::Prediction prediction = bsp::predict(model, machine, 1024, {});
///     if (const auto seconds = prediction.known_seconds()) std::cout << *seconds << '\n';
struct Model {
  /// As `Ledger::program`.
  std::string program{};
  /// The smallest and largest value in the ledgers of each variable: p and the parameters.
  std::map<std::string, Interval> ranges{};
  /// The variables that had the same value in all ledgers. A prediction cannot change them.
  Variables constants{};
  /// Whether the problem grew with p, so that the laws express its size through p alone.
  bool is_weak_scaling = false;
  /// One for each phase, label and collective. Their costs add up to that of the run.
  std::vector<ModelPart> parts{};
  /// In bytes: "memory", the program's peak on its fullest rank; "buffers", the runtime's own on a
  /// rank; "working_set", what a rank accesses repeatedly; and "device_memory", its peak on a GPU.
  /// "other_memory" is the second fullest rank's, with its buffers, if that is far less.
  std::map<std::string, Law> memory{};
  /// The conditions for which the "compute" laws hold.
  Recording timing{};
  /// The runs that were fitted, with the most ranks and data first. Empty for a typed model.
  std::vector<RunSummary> runs{};
  /// Present if all ledgers are from one `bsp rehearse` command line.
  std::optional<RehearsalCommand> rehearsal = std::nullopt;
  /// Messages about the quality of the fit, or about unknown fields in the model file.
  std::vector<std::string> warnings{};

  /// Whether any part has laws for kernels or copies.
  [[nodiscard]] bool has_gpu_work() const {
    return std::ranges::any_of(parts, [](const ModelPart& part) { return !part.gpu.empty(); });
  }
  /// Whether `path` is a regular file that names the model format in its first 64 KiB. It returns
  /// false for a pipe, without reading from it.
  [[nodiscard]] static bool is_model_file(const std::string& path);
  /// Reads a model file. Throws FileError, with the line and the cause.
  [[nodiscard]] static Model load(const std::string& path);
  /// The contents of a model file.
  [[nodiscard]] std::string to_json() const;
};

/// Fits laws to three or more ledgers of one program, reading each twice. Throws FileError for a
/// ledger that is unreadable, partial or does not match the others. Throws UsageError
/// if there are too few, or neither p nor a parameter varies.
[[nodiscard]] Model fit_model(std::span<const std::string> ledger_paths);

/// Predicts a run on `p` ranks. Figures that the laws leave too open are marked in
/// `Cost::estimates`. Throws UsageError if `p` is below 1, if a parameter is missing or is one that
/// the model cannot vary, if the machine does not suit the options, or if a kernel cannot start on
/// the GPU.
[[nodiscard]] Prediction predict(const Model& model, const Machine& machine, int p,
                                 const Variables& parameters, const PredictOptions& options = {});

/// Evaluates a run time given as one formula in p, r, g, l and the parameters. The result has no
/// rows. Throws UsageError if the formula cannot be evaluated or gives a negative time.
[[nodiscard]] Prediction predict(const Formula& seconds, const Machine& machine, int p,
                                 const Variables& parameters);

}  // namespace bsp
