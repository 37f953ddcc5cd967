#include <array>
#include <limits>

#include <bsp/core/error.hpp>
#include <bsp/cost/gpu.hpp>

#include "cost/json/json_output.hpp"
#include "cost/json/json_quantities.hpp"
#include "cost/json/json_section.hpp"
#include "cost/machine/machine_file.hpp"

namespace bsp {
namespace {

using namespace detail;

constexpr std::string_view gpu_file_kind = "a GPU file, as bsp probe --gpu writes it";

/// The contents of the files in gpus/, which the build turns into string literals.
constexpr std::array bundled_gpu_files{
#include <bundled_gpus.inc>
};

constexpr std::array<std::pair<const char*, int Gpu::*>, 3> counts{{
    {"max_warps", &Gpu::max_warps},
    {"max_blocks", &Gpu::max_blocks},
    {"registers", &Gpu::registers},
}};
constexpr std::array<std::pair<const char*, int Gpu::*>, 2> sizes{{
    {"shared", &Gpu::shared_bytes},
    {"shared_unit", &Gpu::shared_unit_bytes},
}};

Gpu read_gpu_fields(const Json& object) {
  JsonSection file(object, "");
  std::ignore = file.required("format");
  std::ignore = file.required("version");
  require_format(object, "bsp-gpu", 1);
  const auto read = [&](const char* key, auto as) { return as(file.required(key), key); };
  Gpu gpu{.name = file.text("name"), .source = file.text("source")};
  file.optional("measured", gpu.is_measured, as_flag);
  if (const Json* assumed = file.find_informational("assumed"))
    gpu.assumed = as_notes(*assumed, "assumed");
  file.optional("memory", gpu.memory_bytes, as_bytes);
  gpu.sms = read("sms", as_count);
  file.optional("warp_size", gpu.warp_size, as_count);
  if (gpu.warp_size != 32 && gpu.warp_size != 64) throw FieldError("warp_size", "must be 32 or 64");
  const auto as_size = [](const Json& value, std::string_view key) {
    return as_whole_bytes(value, key, 1, std::numeric_limits<int>::max());
  };
  for (const auto& [key, field] : counts) file.optional(key, gpu.*field, as_count);
  for (const auto& [key, field] : sizes) file.optional(key, gpu.*field, as_size);
  file.optional("shared_reserved", gpu.shared_reserved_bytes, [&](const Json& value, auto key) {
    return as_whole_bytes(value, key, 0, gpu.shared_bytes);
  });
  file.optional("saturating_occupancy", gpu.saturating_occupancy, as_fraction);

  gpu.fp32 = gpu.fp64 = read("fp64", as_flop_rate);
  file.optional("fp32", gpu.fp32, as_flop_rate);
  gpu.bandwidth = read("bandwidth", as_bandwidth);
  gpu.d2h_bandwidth = gpu.h2d_bandwidth = read("h2d", as_bandwidth);
  file.optional("d2h", gpu.d2h_bandwidth, as_bandwidth);
  gpu.alpha_seconds = read("alpha", AsTime{gpu.fp64});
  gpu.launch_seconds = read("launch", AsTime{gpu.fp64});
  file.warn_of_the_rest(gpu.warnings);
  return gpu;
}

}  // namespace

std::vector<Gpu> Gpu::bundled() {
  std::vector<Gpu> gpus;
  gpus.reserve(bundled_gpu_files.size());
  for (const char* contents : bundled_gpu_files)
    gpus.push_back(read_named({"a bundled GPU", contents, gpu_file_kind}, read_gpu_fields));
  return gpus;
}

Gpu Gpu::find(const std::string& path_or_name) {
  return names_a_file(path_or_name)
             ? read_named(HandwrittenFile::read(path_or_name, gpu_file_kind), read_gpu_fields)
             : find_by_name(bundled(), path_or_name, "GPUs");
}

std::string Gpu::to_json() const {
  OrderedJson object{{"format", "bsp-gpu"},     {"version", 1},     {"name", name},
                     {"measured", is_measured}, {"source", source}, {"sms", sms},
                     {"warp_size", warp_size}};
  if (memory_bytes > 0) object["memory"] = memory_bytes;
  for (const auto& [key, field] : counts) object[key] = this->*field;
  for (const auto& [key, field] : sizes) object[key] = this->*field;
  object.update({{"shared_reserved", shared_reserved_bytes},
                 {"saturating_occupancy", saturating_occupancy},
                 {"fp64", fp64},
                 {"fp32", fp32},
                 {"bandwidth", bandwidth},
                 {"h2d", h2d_bandwidth},
                 {"d2h", d2h_bandwidth},
                 {"alpha", alpha_seconds},
                 {"launch", launch_seconds}});
  if (!assumed.empty()) object["assumed"] = assumed;
  return json_document(object);
}

}  // namespace bsp
