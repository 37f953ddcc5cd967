#include "cost/gpu_loads/gpu_json.hpp"

#include <algorithm>
#include <array>

#include "cost/ledger_writer/gpu_lines.hpp"

namespace bsp::detail {
namespace {

/// In the order of GpuOperation::Kind.
constexpr std::array<std::string_view, 3> kind_names{"h2d", "launch", "d2h"};

/// The figures of an OperationClass in the order of its list, in which its place comes before them.
template <class Operations>
auto listed_figures(Operations& operations) {
  auto& launch = operations.launch;
  auto& [x, y, z] = launch.items;
  auto& [tile_x, tile_y, tile_z] = launch.tile;
  return std::array{&operations.count,
                    &launch.flops,
                    &launch.bytes,
                    &x,
                    &y,
                    &z,
                    &tile_x,
                    &tile_y,
                    &tile_z,
                    &launch.threads,
                    &launch.shared_bytes,
                    &launch.registers,
                    &launch.stride,
                    &launch.element_bytes,
                    &launch.branch_efficiency};
}

Launch::Shape as_shape(const Json& value, std::string_view key) {
  const Json::array_t& list = as_list(value, key, 3);
  return {as_amount(list[0], key), as_amount(list[1], key), as_amount(list[2], key)};
}

OrderedJson json_of(const Launch::Shape& shape) {
  return {json_count(shape[0]), json_count(shape[1]), json_count(shape[2])};
}

void require_valid(const Launch& launch) {
  for (const auto& [key, value, least] : launch_fields) {
    if (launch.*value < static_cast<double>(least)) throw FieldError(key, "must be at least 1");
  }
  if (std::ranges::min(launch.tile) < 1) throw FieldError("tile", "must have sizes of at least 1");
  if (launch.branch_efficiency == 0 || launch.branch_efficiency > 1)
    throw FieldError("branch", "must be above 0 and at most 1");
}

}  // namespace

GpuOperation read_typical_operation(JsonSection& section) {
  GpuOperation operation{.kernel = section.text("kernel")};
  if (section.find("kind") != nullptr) {
    const auto* known = std::ranges::find(kind_names, section.text("kind"));
    if (known == kind_names.end()) throw FieldError("kind", "must be launch, h2d or d2h");
    operation.kind = static_cast<GpuOperation::Kind>(known - kind_names.begin());
  }
  section.optional("message", operation.is_message, as_flag);
  section.optional("overlapped", operation.is_overlapped, as_flag);
  Launch& launch = operation.launch;
  for (const LaunchField& field : launch_fields)
    section.optional(field.key, launch.*field.value, as_amount);
  launch.tile[0] = launch.threads;
  section.optional("shape", launch.items, as_shape);
  section.optional("tile", launch.tile, as_shape);
  section.optional("branch", launch.branch_efficiency, as_amount);
  require_valid(launch);
  return operation;
}

OrderedJson json_of_typical(const GpuOperation& operation) {
  OrderedJson object{{"kernel", operation.kernel},
                     {"kind", kind_names.at(static_cast<std::size_t>(operation.kind))}};
  if (operation.is_message) object["message"] = true;
  if (operation.is_overlapped) object["overlapped"] = true;
  if (operation.kind != GpuOperation::Kind::kernel) return object;
  const Launch& launch = operation.launch;
  object.update({{"shape", json_of(launch.items)}, {"tile", json_of(launch.tile)}});
  for (const LaunchField& field : launch_fields)
    object[field.key] = json_count(launch.*field.value);
  object["branch"] = json_count(launch.branch_efficiency);
  return object;
}

GpuLoad read_gpu_load(const Json& list, const ModelPart& part) {
  constexpr std::string_view key = "gpu_loads";
  if (part.gpu.empty())
    throw FieldError(key, R"(needs a "gpu" list in its phase; remove the runs to remove that)");
  GpuLoad load;
  for (const Json& entry : as_list(list, key)) {
    OperationClass& operations = load.emplace_back();
    const auto figures = listed_figures(operations);
    const Json::array_t& values = as_list(entry, key, figures.size() + 1);
    operations.place = as_whole(values[0], key, 0, part.gpu.size() - 1);
    for (std::size_t i = 0; i < figures.size(); ++i) *figures.at(i) = as_amount(values[i + 1], key);
    if (operations.count == 0) throw FieldError(key, "must have counts above 0");
    require_valid(operations.launch);
  }
  return load;
}

OrderedJson json_of(const GpuLoad& load) {
  OrderedJson list = OrderedJson::array();
  for (const OperationClass& operations : load) {
    OrderedJson& values = list.emplace_back(OrderedJson::array({operations.place}));
    for (const double* figure : listed_figures(operations)) values.push_back(json_count(*figure));
  }
  return list;
}

}  // namespace bsp::detail
