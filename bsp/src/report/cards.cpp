#include <fmt/format.h>

#include "report/gpu_parts.hpp"
#include "report/json_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

const GpuPrediction* work_of(const Prediction& prediction) {
  return prediction.gpu && prediction.has_gpu_work() ? &*prediction.gpu : nullptr;
}

std::string placement_paragraph(int p, const GpuPrediction& gpu) {
  std::string text = fmt::format(
      "A job of {} uses {}, {} to a node, and {}.", counted(p, "rank"),
      counted(gpu.gpu_count, "card"), gpu.gpus_per_node,
      gpu.ranks_per_gpu == 1 ? "each rank has its own"
                             : fmt::format("{} ranks take turns on each", gpu.ranks_per_gpu));
  if (gpu.host_bandwidth_share) {
    text += fmt::format(
        " A node's cards share its memory bandwidth, which holds their copies to {:.3g} GB/s each.",
        *gpu.host_bandwidth_share / 1e9);
  }
  if (gpu.message_bytes == 0) return text;
  return text + (gpu.transfer == GpuTransfer::direct
                     ? " Ghosts are priced as direct transfers between the cards, which takes a "
                       "CUDA-aware MPI; --gpu-transfer staged prices copies through the host."
                     : " Ghosts are priced as staged through the host; --gpu-transfer direct "
                       "prices a CUDA-aware MPI.");
}

std::string need_clause(const GpuPrediction& gpu) {
  const std::string unknown = "How many cards the problem needs is unknown: ";
  if (gpu.memory.interval.high == 0) return unknown + "no device memory was recorded";
  if (gpu.gpu.memory_bytes == 0) return unknown + "the GPU file gives no \"memory\"";
  const std::string size = format_bytes(gpu.gpu.memory_bytes);
  if (!gpu.gpus_needed)
    return unknown + fmt::format("on no number of ranks is a rank's data sure to fit in {}", size);
  const auto [least, most] = gpu.gpus_needed->interval;
  if (!gpu.gpus_needed->known())
    return unknown + fmt::format("the laws allow {:.0f} to {:.0f} of {}", least, most, size);
  return fmt::format("The problem needs {} of {} to fit{}{}",
                     counted(static_cast<std::uint64_t>(most), "card"), size,
                     least < most ? fmt::format(", or perhaps only {:.0f}", least) : "",
                     gpu.is_need_divided && most > 1 ? ", if its data divides evenly" : "");
}

std::string why_no_comparison(const Prediction& prediction, const GpuPrediction& gpu) {
  if (!prediction.machine.node) return "the machine does not describe a node";
  return gpu.on_node_seconds == 0 ? "the kernels declare no flops or bytes"
                                  : "the laws leave the kernels' work open, and t_GPU is " +
                                        known_with_interval(gpu.time(), seconds_text);
}

}  // namespace

std::string with_cards(const Prediction& prediction) {
  const GpuPrediction* gpu = work_of(prediction);
  return gpu == nullptr ? "" : " with " + counted(gpu->gpu_count, "card");
}

std::string cards_needed_sentence(const Prediction& prediction) {
  const GpuPrediction* gpu = work_of(prediction);
  if (gpu == nullptr) return "";
  std::string text = need_clause(*gpu) + ".";
  if (gpu->memory.interval.high == 0) return text;
  text += fmt::format(" With {}, the memory used on a card is {}", counted(prediction.p, "rank"),
                      known_with_interval(gpu->memory, format_bytes));
  return text + fit_clause(gpu->memory_fit()) + ".";
}

std::string cpu_verdict_sentence(const Prediction& prediction) {
  const GpuPrediction* gpu = work_of(prediction);
  if (gpu == nullptr) return "";
  if (!gpu->on_cpus)
    return "Whether the cards beat the CPU nodes is unknown: " +
           why_no_comparison(prediction, *gpu) + ".";
  const auto& [seconds, are_gpus_faster] = *gpu->on_cpus;
  const std::string verdict = !are_gpus_faster ? "The cards and the CPU nodes are too close to tell"
                              : *are_gpus_faster ? "The cards beat the CPU nodes"
                                                 : "The cards do not beat the CPU nodes";
  if (!seconds) {
    return verdict +
           fmt::format(
               ": the kernels would take about {} on the same nodes' cores, against a t_GPU of {}.",
               format_seconds(gpu->on_node_seconds), format_seconds(gpu->seconds()));
  }
  return verdict +
         fmt::format(
             ": on the same nodes' cores the run would take about {}, or {:.3g} times its {}.",
             format_seconds(seconds), *seconds / prediction.predicted_seconds,
             format_seconds(prediction.predicted_seconds));
}

std::vector<std::string> card_paragraphs(const Prediction& prediction) {
  const GpuPrediction* gpu = work_of(prediction);
  if (gpu == nullptr) return {};
  std::string comparison = cpu_verdict_sentence(prediction);
  if (const std::optional<Node>& node = prediction.machine.node; node && gpu->on_cpus) {
    comparison += fmt::format(
        " That assumes that the kernels' declared flops and bytes divide evenly over all {} of a "
        "node, and run at the machine's flop rate and memory bandwidth; that nothing is copied; "
        "and that host compute and messages cost the same.",
        counted(node->ranks, "core"));
  }
  return {placement_paragraph(prediction.p, *gpu), cards_needed_sentence(prediction), comparison};
}

std::string card_table(const Scaling& scaling) {
  Table table({"ranks", "cards", "memory/card", "t_GPU", "time", "on CPUs"});
  for (const ScalingRow& row : scaling.rows) {
    const GpuPrediction* gpu = work_of(row.prediction);
    if (gpu == nullptr) return "";
    table.add({std::to_string(row.prediction.p), std::to_string(gpu->gpu_count),
               memory_cell(gpu->memory, gpu->memory_fit()), known_text(gpu->time(), seconds_text),
               known_text(row.prediction.figures().seconds, seconds_text),
               format_seconds(gpu->on_cpus.value_or(CpuComparison{}).seconds)});
  }
  return table.text() + "\n";
}

void add_cards(OrderedJson& object, const Prediction& prediction) {
  const GpuPrediction* gpu = work_of(prediction);
  if (gpu == nullptr) return;
  const auto or_null = [](const auto& value) {
    return value ? OrderedJson(*value) : OrderedJson();
  };
  const CpuComparison on_cpus = gpu->on_cpus.value_or(CpuComparison{});
  object.update(
      {{"gpus", gpu->gpu_count},
       {"gpus_per_node", gpu->gpus_per_node},
       {"ranks_per_gpu", gpu->ranks_per_gpu},
       {"gpu_transfer", gpu->transfer == GpuTransfer::direct ? "direct" : "staged"},
       {"gpus_needed", gpu->gpus_needed ? count_if_known(*gpu->gpus_needed) : OrderedJson()},
       {"fits_in_gpu_memory", json_of(gpu->memory_fit())},
       {"cpu_seconds", or_null(on_cpus.seconds)},
       {"gpus_beat_cpus", or_null(on_cpus.are_gpus_faster)}});
  if (gpu->gpus_needed) object["interval_gpus_needed"] = json_of(gpu->gpus_needed->interval);
  if (gpu->memory.interval.high == 0) return;
  object["memory_bytes_per_gpu"] = count_if_known(gpu->memory);
  object["interval_memory_bytes_per_gpu"] = json_of(gpu->memory.interval);
}

}  // namespace bsp::report
