#include "cost/ledger_writer/gpu_lines.hpp"

#include "cost/json/json_output.hpp"

namespace bsp::detail {
namespace {

using Kind = GpuOperation::Kind;

OrderedJson json_of(const Launch::Shape& shape) {
  return {json_count(shape[0]), json_count(shape[1]), json_count(shape[2])};
}

OrderedJson json_of(const GpuOperation& operation) {
  const Launch& launch = operation.launch;
  OrderedJson object{{"kernel", operation.kernel}};
  if (operation.kind == Kind::kernel) {
    object.update({{"flops", json_count(launch.flops)}, {"bytes", json_count(launch.bytes)}});
    if (launch.items[0] > 0)
      object.update({{"items", json_of(launch.items)}, {"tile", json_of(launch.tile)}});
    const Launch usual;
    for (const LaunchField& field : launch_fields) {
      if (launch.*field.value != usual.*field.value)
        object[field.key] = json_count(launch.*field.value);
    }
    if (launch.branch_efficiency < 1) object["branch"] = launch.branch_efficiency;
  } else {
    object[operation.kind == Kind::h2d ? "h2d" : "d2h"] = json_count(launch.bytes);
  }
  if (operation.is_message) object["message"] = true;
  if (operation.is_overlapped) object["overlapped"] = true;
  if (operation.count > 1) object["count"] = json_count(operation.count);
  if (operation.seconds) object["seconds"] = *operation.seconds;
  return object;
}

}  // namespace

std::string gpu_work_text(std::span<const GpuWork> all) {
  OrderedJson list = OrderedJson::array();
  for (const GpuWork& work : all) {
    OrderedJson operations = OrderedJson::array();
    for (const GpuOperation& operation : work.operations) operations.push_back(json_of(operation));
    list.push_back({{"rank", work.rank},
                    {"ranks", work.rank_count},
                    {"w", json_count(work.w)},
                    {"host", work.host_seconds},
                    {"operations", std::move(operations)}});
  }
  return json_text(list);
}

}  // namespace bsp::detail
