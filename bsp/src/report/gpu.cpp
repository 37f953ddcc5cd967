#include <cmath>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/report/gpu.hpp>

#include "report/gpu_parts.hpp"
#include "report/json_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

using detail::json_count;

std::string display_name(const Gpu& gpu) {
  return shortened(gpu.name) + (gpu.is_measured ? "" : " (quoted figures)");
}

std::string display_name(const KernelRow& row) {
  return row.name.empty() ? "(no kernel)" : shortened(row.name);
}

const char* bound_of(const KernelCost& cost, const Gpu& gpu) {
  if (gpu.launch_seconds > std::max(cost.compute_seconds, cost.memory_seconds)) return "launch";
  return cost.compute_seconds > cost.memory_seconds ? "compute" : "memory";
}

std::string known_seconds_text(const GpuEstimate& cost, double GpuCost::* field) {
  return known_text(cost.estimate(field), seconds_text);
}

std::string three_terms(const GpuEstimate& cost) {
  return fmt::format(
      "{} (H2D) + {} (kernel) + {} (D2H) = {}", known_seconds_text(cost, &GpuCost::h2d_seconds),
      known_seconds_text(cost, &GpuCost::kernel_seconds),
      known_seconds_text(cost, &GpuCost::d2h_seconds), known_text(cost.time(), seconds_text));
}

void add_launch(OrderedJson& object, const Launch& launch, const Gpu& gpu) {
  const KernelCost cost = KernelCost::of(launch, gpu);
  object.update({{"bound", bound_of(cost, gpu)},
                 {"occupancy", cost.occupancy.fraction},
                 {"occupancy_limit", cost.occupancy.limit},
                 {"blocks_per_sm", cost.occupancy.blocks},
                 {"lane_efficiency", cost.lane_efficiency},
                 {"branch_efficiency", launch.branch_efficiency},
                 {"coalescing", cost.coalescing},
                 {"tile_efficiency", cost.tile_efficiency},
                 {"blocks", json_count(cost.blocks)},
                 {"waves", json_count(cost.waves)},
                 {"wave_efficiency", cost.wave_efficiency},
                 {"last_wave_idle", cost.last_wave_idle}});
}

GpuEstimate cost_of(const Offload& offload, const Gpu& gpu) {
  using Kind = GpuOperation::Kind;
  GpuEstimate cost{GpuCost::of({.launch = offload.launch}, gpu)};
  for (const auto& [kind, bytes] :
       {std::pair(Kind::h2d, offload.h2d_bytes), {Kind::d2h, offload.d2h_bytes}}) {
    if (bytes > 0) cost.add(GpuCost::of({.kind = kind, .launch = {.bytes = bytes}}, gpu));
  }
  return cost;
}

std::string shape_text(const Launch::Shape& shape) {
  const std::size_t axes = shape[2] > 1 ? 3 : (shape[1] > 1 ? 2 : 1);
  return fmt::format("{:.0f}", fmt::join(std::span(shape).first(axes), " x "));
}

std::string efficiency_lines(const Launch& launch, const KernelCost& cost, const Gpu& gpu) {
  std::string text;
  const auto add = [&](const char* name, double fraction, const std::string& why) {
    text += fmt::format("{:<11}{:>5}  {}\n", name, percent(fraction), why);
  };
  add("occupancy", cost.occupancy.fraction,
      fmt::format("{} of {} warps, in {}; limited by {}", cost.occupancy.warps, gpu.max_warps,
                  counted(cost.occupancy.blocks, "block"), cost.occupancy.limit));
  add("branches", launch.branch_efficiency, "as declared");
  add("coalescing", cost.coalescing,
      fmt::format("a stride of {} in elements of {} bytes", launch.stride, launch.element_bytes));
  if (cost.blocks == 0) return text;
  add("lanes", cost.lane_efficiency,
      fmt::format("{} threads in warps of {}", launch.threads, gpu.warp_size));
  add("tiles", cost.tile_efficiency,
      fmt::format("{} in tiles of {} does the work of {}", shape_text(launch.items),
                  shape_text(launch.tile), shape_text(cost.padded_items)));
  add("waves", cost.wave_efficiency,
      fmt::format("{:.0f} blocks on {} SMs: {:.0f} in all, the last {} idle", cost.blocks, gpu.sms,
                  cost.waves, percent(cost.last_wave_idle)));
  return text;
}

}  // namespace

void add_terms(OrderedJson& object, const GpuEstimate& cost) {
  for (const auto& [key, field] : {std::pair("launches", &GpuCost::launches),
                                   {"kernel_flops", &GpuCost::flops},
                                   {"kernel_bytes", &GpuCost::bytes},
                                   {"h2d_bytes", &GpuCost::h2d_bytes},
                                   {"d2h_bytes", &GpuCost::d2h_bytes}})
    object[key] = count_if_known(cost.estimate(field));
  const auto add_seconds = [&](const char* key, double GpuCost::* field) {
    object[key] = if_known(cost.estimate(field));
  };
  add_seconds("h2d_seconds", &GpuCost::h2d_seconds);
  add_seconds("kernel_seconds", &GpuCost::kernel_seconds);
  add_seconds("d2h_seconds", &GpuCost::d2h_seconds);
  if (cost.message_bytes > 0) {
    object["message_bytes"] = count_if_known(cost.estimate(&GpuCost::message_bytes));
    add_seconds("staging_seconds", &GpuCost::staging_seconds);
  }
  if (cost.on_host_seconds > 0) add_seconds("kernels_on_host_seconds", &GpuCost::on_host_seconds);
  if (cost.on_node_seconds > 0) add_seconds("kernels_on_node_seconds", &GpuCost::on_node_seconds);
  if (cost.measured_seconds) object["measured_gpu_seconds"] = *cost.measured_seconds;
  if (cost.measured_kernel_seconds)
    object["measured_kernel_seconds"] = *cost.measured_kernel_seconds;
}

std::string gpu_text(const Gpu& gpu) {
  return fmt::format(
      "{}: {} SMs, warps of {}\n  {} in double precision, {} in single; memory {:.4g} GB/s\n"
      "  host link {:.3g} GB/s in and {:.3g} out, after {}; a launch takes {}\n",
      display_name(gpu), gpu.sms, gpu.warp_size, format_rate(gpu.fp64), format_rate(gpu.fp32),
      gpu.bandwidth / 1e9, gpu.h2d_bandwidth / 1e9, gpu.d2h_bandwidth / 1e9,
      format_seconds(gpu.alpha_seconds), format_seconds(gpu.launch_seconds));
}

std::string offload_text(const Offload& offload, const Gpu& gpu) {
  const KernelCost cost = KernelCost::of(offload.launch, gpu);
  return fmt::format(
      "{}\n{}\nt_kernel = {} + max({} of flops, {} of bytes), bound by {}\nt_GPU = {}\n",
      gpu_text(gpu), efficiency_lines(offload.launch, cost, gpu),
      format_seconds(gpu.launch_seconds), format_seconds(cost.compute_seconds),
      format_seconds(cost.memory_seconds), bound_of(cost, gpu), three_terms(cost_of(offload, gpu)));
}

std::string offload_json(const Offload& offload, const Gpu& gpu) {
  const GpuEstimate cost = cost_of(offload, gpu);
  OrderedJson object{{"predicted_seconds", cost.seconds()}};
  add_terms(object, cost);
  add_launch(object, offload.launch, gpu);
  object["gpu"] = OrderedJson::parse(gpu.to_json());
  return detail::json_document(object);
}

std::string gpu_paragraph(const GpuPrediction& prediction) {
  std::string text =
      fmt::format("On the {}, t_GPU = {}", display_name(prediction.gpu), three_terms(prediction));
  if (prediction.measured_seconds)
    text += "; the real GPU took " + format_seconds(prediction.measured_seconds);
  if (prediction.on_host_seconds == 0 || !prediction.time().known()) return text + ".";
  const double gain = prediction.on_host_seconds / prediction.seconds();
  // The comparison with the whole node follows, and says more.
  if (gain > 1 && prediction.on_cpus) return text + ".";
  text += fmt::format(
      ". A rank's own core would need at least {} for those kernels, so against one core ",
      format_seconds(prediction.on_host_seconds));
  if (gain > 1) return text + fmt::format("offloading pays, {:.1f} times over.", gain);
  return text + (prediction.kernel_seconds < prediction.on_host_seconds
                     ? "the copies eat the gain: keep the data on the device for longer."
                     : "offloading may not pay: give each launch more work.");
}

std::string kernel_table(const GpuPrediction& prediction) {
  const bool is_timed = prediction.measured_seconds.has_value();
  std::vector<std::string> headings{"kernel", "launches", "H2D", "kernel", "D2H", "bound"};
  if (is_timed) headings.emplace_back("measured");
  Table table(headings);
  const std::string left_out = add_heaviest(
      table, prediction.kernels, [](const KernelRow& row) { return row.seconds(); },
      [&](const KernelRow& row) {
        std::vector<std::string> cells{
            display_name(row),
            known_text(row.estimate(&GpuCost::launches),
                       [](double count) { return format_count(std::round(count)); }),
            known_seconds_text(row, &GpuCost::h2d_seconds),
            known_seconds_text(row, &GpuCost::kernel_seconds),
            known_seconds_text(row, &GpuCost::d2h_seconds),
            row.longest && row.time().known()
                ? bound_of(KernelCost::of(*row.longest, prediction.gpu), prediction.gpu)
                : "-"};
        if (is_timed) cells.push_back(format_seconds(row.measured_seconds));
        return cells;
      });
  return prediction.kernels.empty() ? "" : "\n" + table.text() + left_out;
}

void add_gpu(OrderedJson& object, const GpuPrediction& prediction) {
  add_terms(object, prediction);
  object["gpu"] = OrderedJson::parse(prediction.gpu.to_json());
  OrderedJson& rows = object["kernels"] = OrderedJson::array();
  for (const KernelRow& kernel : prediction.kernels) {
    OrderedJson& row = rows.emplace_back(OrderedJson{{"name", display_name(kernel)}});
    add_terms(row, kernel);
    if (kernel.longest && kernel.time().known()) add_launch(row, *kernel.longest, prediction.gpu);
  }
}

}  // namespace bsp::report
