#include "cost/ledger_reader/gpu_records.hpp"

#include <fmt/format.h>

#include "cost/ledger_writer/gpu_lines.hpp"

namespace bsp::detail {
namespace {

using Kind = GpuOperation::Kind;

constexpr std::uint64_t largest_whole = std::uint64_t{1} << 53;

double as_whole_amount(Element value, std::string_view key, std::uint64_t least) {
  return static_cast<double>(as_whole(value, key, least, largest_whole));
}

void read_shape(Element object, std::string_view key, std::uint64_t least, Launch::Shape& shape) {
  const auto found = find(object, key);
  if (!found) return;
  const auto list = as_list(*found, key);
  if (list.size() > shape.size()) throw FieldError(key, "must list at most three sizes");
  std::size_t axis = 0;
  for (const Element size : list) shape[axis++] = as_whole_amount(size, key, least);
}

Launch read_launch(Element object) {
  Launch launch{.flops = amount(object, "flops"), .bytes = amount(object, "bytes")};
  for (const auto& [key, value, least] : launch_fields) {
    if (const auto found = find(object, key)) launch.*value = as_whole_amount(*found, key, least);
  }
  launch.tile[0] = launch.threads;
  read_shape(object, "items", 0, launch.items);
  read_shape(object, "tile", 1, launch.tile);
  if (has(object, "branch")) launch.branch_efficiency = amount(object, "branch");
  if (!(launch.branch_efficiency > 0 && launch.branch_efficiency <= 1))
    throw FieldError("branch", "must be above 0 and at most 1");
  return launch;
}

GpuOperation read_operation(Element object) {
  if (!object.is_object() || (!has(object, "kernel") && !has(object, "h2d") && !has(object, "d2h")))
    throw FieldError("operations", R"(must list objects, each with "h2d", "kernel" or "d2h")");
  GpuOperation operation{.kernel = text(object, "kernel")};
  if (has(object, "h2d") || has(object, "d2h")) {
    operation.kind = has(object, "h2d") ? Kind::h2d : Kind::d2h;
    operation.launch.bytes = amount(object, operation.kind == Kind::h2d ? "h2d" : "d2h");
  } else {
    operation.launch = read_launch(object);
  }
  if (const auto count = find(object, "count"))
    operation.count = as_whole_amount(*count, "count", 1);
  if (has(object, "seconds")) operation.seconds = amount(object, "seconds");
  operation.is_message = flag(object, "message");
  operation.is_overlapped = flag(object, "overlapped");
  return operation;
}

}  // namespace

std::vector<GpuWork> read_gpu_work(Element list, int p, int member_count) {
  std::vector<GpuWork> all;
  for (const Element object : as_list(list, "gpu")) {
    if (!object.is_object()) throw FieldError("gpu", "must list objects");
    GpuWork& work = all.emplace_back();
    work.rank_count = member_count;
    if (const auto rank = find(object, "rank"))
      work.rank = static_cast<int>(as_whole(*rank, "rank", 0, p - 1));
    if (const auto count = find(object, "ranks"))
      work.rank_count = static_cast<int>(as_whole(*count, "ranks", 1, member_count));
    work.w = amount(object, "w");
    work.host_seconds = amount(object, "host");
    for (const Element operation : as_list(required(object, "operations"), "operations"))
      work.operations.push_back(read_operation(operation));
  }
  return all;
}

}  // namespace bsp::detail
