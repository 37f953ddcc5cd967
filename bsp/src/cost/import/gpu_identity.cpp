#include "cost/import/gpu_identity.hpp"

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>

#include "cost/import/benchmark_log.hpp"

namespace bsp::detail::importer {
namespace {

bool has_part(const std::string& device, const std::string& part) {
  return std::ranges::count(name_parts(device), part) > 0;
}

/// The median rate of the Triads on `device`, or 0 if there is none.
double triad_rate_of(const GpuMeasurements& found, const std::string& device) {
  std::vector<double> rates;
  for (const GpuRun& run : found.triads) {
    if (run.origin.device == device) rates.push_back(run.bytes_per_second);
  }
  return rates.empty() ? 0 : median_of(rates);
}

bool are_one_model(const GpuMeasurements& found, const std::string& a, const std::string& b) {
  const std::optional<Gpu> model = bundled_model_of(a);
  if (!model || !has_part(b, model->name)) return false;
  const auto [slow, fast] = std::minmax({triad_rate_of(found, a), triad_rate_of(found, b)});
  return slow == 0 || fast <= same_card_ratio * slow;
}

}  // namespace

std::vector<GpuRun> named_cards(const GpuMeasurements& found) {
  std::vector<GpuRun> runs = found.triads;
  for (const auto* copies : {&found.d2d, &found.h2d, &found.d2h}) {
    for (const CopyRun& copy : *copies) runs.push_back(copy.run);
  }
  std::vector<GpuRun> cards;
  for (const GpuRun& run : runs) {
    const auto& [path, device] = run.origin;
    const auto is_same = [&](const GpuRun& card) {
      return name_parts(card.origin.device) == name_parts(run.origin.device);
    };
    if (device.empty() || std::ranges::any_of(cards, is_same)) continue;
    for (const GpuRun& card : cards) {
      if (are_one_model(found, card.origin.device, device)) continue;
      throw UsageError(fmt::format("{} is of the card {}, but {} of {}; import one card at a time",
                                   card.origin.path, excerpt(card.origin.device), path,
                                   excerpt(device)));
    }
    cards.push_back(run);
  }
  return cards;
}

std::optional<Gpu> bundled_model_of(const std::string& device) {
  for (Gpu& gpu : Gpu::bundled()) {
    if (has_part(device, gpu.name)) return std::move(gpu);
  }
  return std::nullopt;
}

double memory_bytes_in(const std::string& device) {
  double bytes = 0;
  // A partition's memory follows that of its card.
  for (const std::string_view part : name_parts(device)) {
    if (!part.ends_with("gb")) continue;
    bytes = 0x1p30 * to_decimal(part.substr(0, part.size() - 2)).value_or(0);
  }
  return bytes;
}

bool is_partition(const std::string& device) {
  // Seven slices are the whole card.
  return has_part(device, "mig") && !has_part(device, "7g");
}

}  // namespace bsp::detail::importer
