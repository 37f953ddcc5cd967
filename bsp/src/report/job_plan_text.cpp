#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/report/job_plan.hpp>

#include "cost/json/json_output.hpp"
#include "report/gpu_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::string long_time_text(double seconds) {
  if (seconds < 120) return format_seconds(seconds);
  if (seconds < 2 * 3600) return fmt::format("{:.3g} min", seconds / 60);
  if (seconds < 72 * 3600) return fmt::format("{:.3g} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86'400);
}

struct SavingAdvice {
  double mtbf_seconds;
  SaveCost save;
  CheckpointInterval interval;
};

std::optional<SavingAdvice> advice_for(const ScalingRow* row, const Facility& facility) {
  if (row == nullptr) return std::nullopt;
  const std::optional<SaveCost> save = save_cost(row->prediction, facility.disk_bandwidth);
  if (!save) return std::nullopt;
  const double mtbf_seconds = facility.node_mtbf_seconds / row->nodes;
  return SavingAdvice{mtbf_seconds, *save, checkpoint_interval(save->seconds, mtbf_seconds)};
}

std::string why_no_advice(const ScalingRow* row, const Facility& facility) {
  if (row == nullptr) return "no number of nodes was chosen; give one with --nodes";
  if (facility.disk_bandwidth == 0)
    return "the time of a save is not known; give --disk-bandwidth, as in 10GB/s";
  return "the run saves none and its memory is not known; rehearse it with checkpoints";
}

/// The run without its saves.
std::optional<double> unsaved_seconds(const ScalingRow& row, const SavingAdvice& advice) {
  const std::optional<double> seconds = row.prediction.known_seconds();
  return seconds ? std::optional(*seconds - advice.save.predicted_seconds) : std::nullopt;
}

std::string slurm_time(double seconds) {
  const auto minutes = static_cast<std::int64_t>(seconds / 60);
  const std::string clock = fmt::format("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
  return minutes < 1440 ? clock : fmt::format("{}-{}", minutes / 1440, clock);
}

std::string as_comment(const std::string& lines) {
  std::string comment;
  for (bool is_new_line = true; const char c : lines) {
    if (std::exchange(is_new_line, c == '\n')) comment += "# ";
    comment += c;
  }
  return comment;
}

std::string advice_paragraph(const ScalingRow* row, const Facility& facility) {
  const std::optional<SavingAdvice> advice = advice_for(row, facility);
  if (!advice)
    return fmt::format("Checkpoint interval: unknown, since {}.", why_no_advice(row, facility));
  const auto& [mtbf_seconds, save, interval] = *advice;
  std::string text = fmt::format(
      "Checkpoint interval: {}. A job on {} fails every {} on average. A save of {}{} takes {}{}.",
      long_time_text(interval.compute_seconds), counted(row->nodes, "node"),
      long_time_text(mtbf_seconds), save.count == 0 ? "all its memory, " : "",
      format_bytes(save.bytes) + (save.count == 0 ? "," : ""), long_time_text(save.seconds),
      facility.disk_bandwidth > 0 ? "" : ", if each rank writes as fast as in the recording");
  const std::optional<double> run_seconds = unsaved_seconds(*row, *advice);
  if (run_seconds && *run_seconds < interval.compute_seconds)
    return text + " The run is shorter than the interval, so failures call for no checkpoint.";
  if (run_seconds) {
    text += fmt::format(" That is after every {:.3g}% of the run.",
                        100 * interval.compute_seconds / *run_seconds);
  }
  if (!(interval.overhead < 100)) return text + " Such a job would hardly get on between failures.";
  return text + fmt::format(" Saves and failures then add {:.3g}%.", 100 * interval.overhead);
}

}  // namespace

std::string checkpoint_advice_text(const ScalingRow* row, const Facility& facility) {
  return wrapped(advice_paragraph(row, facility));
}

std::string checkpoint_advice_json(const ScalingRow* row, const Facility& facility) {
  const std::optional<SavingAdvice> advice = advice_for(row, facility);
  if (!advice)
    return detail::json_document(
        {{"interval_seconds", nullptr}, {"cause", why_no_advice(row, facility)}});
  return detail::json_document({{"interval_seconds", advice->interval.compute_seconds},
                                {"nodes", row->nodes},
                                {"mtbf_seconds", advice->mtbf_seconds},
                                {"save_bytes", advice->save.bytes},
                                {"save_seconds", advice->save.seconds},
                                {"overhead", advice->interval.overhead}});
}

std::string sbatch_header(const ScalingRow& row, int ranks_per_node, const Facility& facility) {
  const JobRequest request = request_for(row, ranks_per_node, facility.disk_bandwidth);
  constexpr double year_seconds = 365 * 86'400;
  if (request.limit_seconds > year_seconds) {
    throw Error(fmt::format("the run may take {} on {}, and no queue grants over a year",
                            long_time_text(request.longest_seconds),
                            counted(request.nodes, "node")));
  }
  std::string text = fmt::format(
      "#!/bin/bash\n"
      "#SBATCH --nodes={}\n"
      "#SBATCH --ntasks={}\n"
      "#SBATCH --ntasks-per-node={}\n"
      "#SBATCH --cpus-per-task={}\n"
      "#SBATCH --exclusive\n"
      "#SBATCH --mem=0\n"
      "#SBATCH --time={}\n",
      request.nodes, request.ranks, request.ranks_per_node, request.threads,
      slurm_time(request.limit_seconds));
  if (request.gpus_per_node > 0)
    text += fmt::format("#SBATCH --gpus-per-node={}\n", request.gpus_per_node);
  if (request.warning_seconds) {
    text +=
        fmt::format("#SBATCH --signal=USR1@{:.0f}\n#SBATCH --requeue\n#SBATCH --open-mode=append\n",
                    *request.warning_seconds);
  }
  std::string comment = fmt::format("Predicted by bsp: {}, and at most {}.",
                                    long_time_text(row.prediction.predicted_seconds),
                                    long_time_text(request.longest_seconds));
  if (row.memory_fit == MemoryFit::unknown) comment += " Whether it fits in memory is unknown.";
  if (row.prediction.has_gpu_work())
    comment +=
        " " + cards_needed_sentence(row.prediction) + " " + cpu_verdict_sentence(row.prediction);
  if (facility.node_mtbf_seconds > 0) comment += " " + advice_paragraph(&row, facility);
  text += as_comment(wrapped(comment, 78));
  // From Slurm 22.05 on, srun does not take --cpus-per-task from the job.
  if (request.threads > 1)
    text += fmt::format("export OMP_NUM_THREADS={0} SRUN_CPUS_PER_TASK={0}\n", request.threads);
  return text;
}

}  // namespace bsp::report
