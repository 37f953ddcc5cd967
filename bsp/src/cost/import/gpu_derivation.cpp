#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "cost/import/derivation.hpp"
#include "cost/import/gpu_identity.hpp"

namespace bsp::detail::importer {
namespace {

/// Four times the L2 cache of the largest bundled card.
constexpr double uncached_bytes = 240e6;
/// Up to the first size a copy's time shows its latency, and from the second the link's rate.
constexpr double short_copy_bytes = 0x1p15;
constexpr double long_copy_bytes = 1e6;

double median_rate(const std::vector<GpuRun>& runs) {
  std::vector<double> rates;
  rates.reserve(runs.size());
  for (const GpuRun& run : runs) rates.push_back(run.bytes_per_second);
  return median_of(rates);
}

/// The rate of the device's memory, or 0 if no run measured it.
double device_bandwidth(const GpuMeasurements& found, std::vector<std::string>& warnings) {
  std::vector<GpuRun> runs = found.triads;
  if (runs.empty()) {
    for (const CopyRun& copy : found.d2d) {
      if (copy.run.bytes >= 16 * long_copy_bytes) runs.push_back(copy.run);
    }
  }
  if (runs.empty()) return 0;
  const auto may_be_cached = [](const GpuRun& run) {
    return run.bytes > 0 && run.bytes < uncached_bytes;
  };
  if (std::ranges::all_of(runs, may_be_cached)) {
    warnings.push_back(runs[0].origin.path +
                       ": the memory's bandwidth is from arrays of which a cache may hold much; "
                       "add BabelStream at its default size");
  } else {
    std::erase_if(runs, may_be_cached);
  }
  const auto [slowest, fastest] = std::ranges::minmax(runs, {}, &GpuRun::bytes_per_second);
  if (fastest.bytes_per_second > same_card_ratio * slowest.bytes_per_second)
    warnings.push_back(fmt::format(
        "the GPU streams {:.4g} GB/s in {}, but {:.4g} in {}; the median of all runs is taken",
        fastest.bytes_per_second / 1e9, fastest.origin.path, slowest.bytes_per_second / 1e9,
        slowest.origin.path));
  return rounded(median_rate(runs));
}

/// bsp copies through pinned memory, so pageable runs count only where there are no others.
std::vector<GpuRun> link_runs(const std::vector<CopyRun>& copies, const char* direction,
                              std::vector<std::string>& warnings) {
  const bool has_pinned = std::ranges::any_of(copies, &CopyRun::is_pinned);
  if (const auto pageable = std::ranges::find(copies, false, &CopyRun::is_pinned);
      pageable != copies.end())
    warnings.push_back(fmt::format(
        "{}: its copies {} are of pageable memory, and bsp's of pinned; {}",
        pageable->run.origin.path, direction,
        has_pinned ? "they are left out" : "for a faster and truer link, add --memory=pinned"));
  std::vector<GpuRun> runs;
  for (const CopyRun& copy : copies) {
    if (copy.is_pinned == has_pinned) runs.push_back(copy.run);
  }
  return runs;
}

/// The median rate of the copies of at least a quarter of the largest size, or 0 if all are short.
double link_rate(std::vector<GpuRun> runs) {
  double least_bytes = long_copy_bytes;
  for (const GpuRun& run : runs) least_bytes = std::max(least_bytes, run.bytes / 4);
  std::erase_if(runs, [&](const GpuRun& run) { return run.bytes < least_bytes; });
  return runs.empty() ? 0 : rounded(median_rate(runs));
}

void derive_host_link(const GpuMeasurements& found, const std::string& base, Gpu& gpu) {
  const std::vector in = link_runs(found.h2d, "to the device", gpu.warnings);
  const std::vector out = link_runs(found.d2h, "to the host", gpu.warnings);
  const double in_rate = link_rate(in);
  const double out_rate = link_rate(out);
  if (in_rate + out_rate == 0) {
    gpu.assumed.push_back(fmt::format("the host's link: as on the {}; add bandwidthTest", base));
  } else {
    gpu.h2d_bandwidth = in_rate > 0 ? in_rate : out_rate;
    gpu.d2h_bandwidth = out_rate > 0 ? out_rate : in_rate;
    if (in_rate == 0 || out_rate == 0)
      gpu.assumed.push_back(
          fmt::format("copies to the {}: as fast as the other way; add bandwidthTest {}",
                      in_rate == 0 ? "device" : "host", in_rate == 0 ? "--htod" : "--dtoh"));
  }

  std::vector<double> latencies;
  for (const auto& [runs, rate] : {std::pair(&in, gpu.h2d_bandwidth), {&out, gpu.d2h_bandwidth}}) {
    for (const GpuRun& run : *runs) {
      const double seconds = (run.bytes / run.bytes_per_second) - (run.bytes / rate);
      if (run.bytes <= short_copy_bytes && seconds > 0) latencies.push_back(seconds);
    }
  }
  if (latencies.empty()) {
    gpu.assumed.push_back(
        fmt::format("a copy's latency: as on the {}; add bandwidthTest --mode=shmoo", base));
  } else {
    gpu.alpha_seconds = rounded(median_of(latencies));
  }
}

/// The card that gives what no benchmark measures.
Gpu base_card(const std::string& device, double bandwidth, std::vector<std::string>& warnings) {
  if (std::optional<Gpu> model = bundled_model_of(device)) return std::move(*model);
  const std::string cause =
      device.empty() ? "no file names the GPU" : excerpt(device) + " is none of the bundled GPUs";
  constexpr const char* remedy = "give --gpu with a GPU file, or with a name that bsp gpu lists";
  if (bandwidth == 0) throw UsageError(fmt::format("{}; {}", cause, remedy));
  Gpu nearest = std::ranges::min(Gpu::bundled(), {}, [&](const Gpu& gpu) {
    return std::abs(std::log(gpu.bandwidth / bandwidth));
  });
  warnings.push_back(fmt::format(
      "{}, so its flop rates and limits are those of the {}, whose bandwidth is nearest; {}", cause,
      nearest.name, remedy));
  return nearest;
}

void warn_of_names(const std::vector<GpuRun>& cards, Gpu& gpu) {
  if (cards.empty()) return;
  const auto& [path, device] = cards[0].origin;
  for (std::size_t i = 1; i < cards.size(); ++i)
    gpu.warnings.push_back(fmt::format("{} is of the card {}, and {} of {}; they are taken as one",
                                       path, excerpt(device), cards[i].origin.path,
                                       excerpt(cards[i].origin.device)));
  if (is_partition(device))
    gpu.warnings.push_back(
        fmt::format("{}: {} is a part of a card; check sms, fp64 and fp32", path, excerpt(device)));
}

}  // namespace

Gpu derive_gpu(const GpuMeasurements& found, const std::optional<Gpu>& base, double memory_bytes) {
  const std::vector<GpuRun> cards = named_cards(found);
  const std::string device = cards.empty() ? "" : cards[0].origin.device;
  std::vector<std::string> warnings;
  const double bandwidth = device_bandwidth(found, warnings);
  Gpu gpu = base ? *base : base_card(device, bandwidth, warnings);
  const std::string base_name = std::exchange(gpu.name, device.empty() ? "imported" : device);
  gpu.warnings.insert(gpu.warnings.end(), warnings.begin(), warnings.end());
  warn_of_names(cards, gpu);
  gpu.assumed = {"flop rates, the limits of an SM and a launch's time: as on the " + base_name};

  if (const double bytes = memory_bytes > 0 ? memory_bytes : memory_bytes_in(device); bytes > 0) {
    gpu.memory_bytes = bytes;
  } else {
    gpu.assumed.push_back("the size of its memory: as on the " + base_name);
  }
  if (bandwidth > 0) {
    gpu.bandwidth = bandwidth;
    gpu.is_measured = true;
  } else {
    gpu.assumed.push_back(
        fmt::format("memory bandwidth: as on the {}; add BabelStream", base_name));
  }
  derive_host_link(found, base_name, gpu);
  return gpu;
}

}  // namespace bsp::detail::importer
