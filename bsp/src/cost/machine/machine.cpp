#include <algorithm>
#include <array>

#include <bsp/core/error.hpp>
#include <bsp/core/output_file.hpp>
#include <bsp/cost/machine.hpp>

#include "cost/json/json_output.hpp"
#include "cost/machine/machine_file.hpp"

namespace bsp {
namespace {

using detail::json_curve;
using detail::OrderedJson;

constexpr std::string_view kind = "a machine file, as bsp probe writes it";

/// The contents of the files in machines/, which the build turns into string literals.
constexpr std::array bundled_files{
#include <bundled_machines.inc>
};

void add_if_known(OrderedJson& object, const char* key, double value) {
  if (value > 0) object[key] = value;
}

void add_if_known(OrderedJson& object, const char* key, const Curve& curve) {
  if (!curve.empty()) object[key] = json_curve(curve);
}

void add_if_known(OrderedJson& object, const char* key, const std::vector<CollectiveTime>& times) {
  for (const auto& [nodes, ranks_per_node, seconds] : times)
    object[key].push_back({nodes, ranks_per_node, seconds});
}

OrderedJson json_of(const ProbeRecord& probe) {
  OrderedJson points = OrderedJson::array();
  for (const auto& [h, seconds] : probe.points) points.push_back({detail::json_count(h), seconds});
  OrderedJson object{{"pattern", probe.pattern},
                     {"r_interval", {probe.r.low, probe.r.high}},
                     {"g_interval", {probe.g.low, probe.g.high}},
                     {"l_interval", {probe.l.low, probe.l.high}},
                     {"points", points},
                     {"not_measured", probe.not_measured}};
  if (probe.loaded) object["loaded"] = detail::json_rates(*probe.loaded);
  if (probe.alone) object["alone"] = detail::json_rates(*probe.alone);
  return object;
}

OrderedJson json_of(const Node& node) {
  OrderedJson object{{"ranks", node.ranks}, {"bandwidth", json_curve(node.bandwidth)}};
  add_if_known(object, "memory", node.memory_bytes);
  if (node.gpus > 0) object["gpus"] = node.gpus;
  if (!node.gpu.empty()) object["gpu"] = node.gpu;
  add_if_known(object, "r_alone", node.r_alone);
  add_if_known(object, "bandwidth_alone", node.bandwidth_alone);
  add_if_known(object, "unevenness", node.unevenness);
  add_if_known(object, "first_touch", node.first_touch);
  add_if_known(object, "put_call", node.put_call);
  add_if_known(object, "put_byte", node.put_byte);
  add_if_known(object, "spread", node.spread);
  return object;
}

OrderedJson json_of(const Link& link) {
  OrderedJson object{
      {"l", json_curve(link.l)}, {"message", json_curve(link.message)}, {"one_way", link.one_way}};
  add_if_known(object, "cold", link.cold);
  add_if_known(object, "further", link.further);
  add_if_known(object, "direct", link.direct);
  add_if_known(object, "device_message", link.device_message);
  add_if_known(object, "put_request", link.put_request);
  add_if_known(object, "get_request", link.get_request);
  add_if_known(object, "split", link.split);
  add_if_known(object, "overlap", link.overlap);
  if (link.burst > 0) object["burst"] = link.burst;
  if (link.background) object["background"] = *link.background;
  add_if_known(object, "node_bandwidth", link.node_bandwidth);
  add_if_known(object, "spread", link.spread);
  add_if_known(object, "barriers", link.barriers);
  add_if_known(object, "all_reduces", link.all_reduces);
  return object;
}

}  // namespace

Machine Machine::load(const std::string& path) {
  return detail::read_machine(detail::HandwrittenFile::read(path, kind));
}

std::vector<Machine> Machine::bundled() {
  std::vector<Machine> machines;
  machines.reserve(bundled_files.size());
  for (const char* contents : bundled_files)
    machines.push_back(detail::read_machine({"a bundled machine", contents, kind}));
  return machines;
}

Machine Machine::find(const std::string& path_or_name) {
  return detail::names_a_file(path_or_name)
             ? load(path_or_name)
             : detail::find_by_name(bundled(), path_or_name, "machines");
}

Machine Machine::at(int ranks) const {
  Machine scaled = *this;
  if (by_ranks.empty()) return scaled;
  Curve g_curve;
  Curve l_curve;
  for (const Scale& scale : by_ranks) {
    g_curve.points.push_back({static_cast<double>(scale.p), scale.g});
    l_curve.points.push_back({static_cast<double>(scale.p), scale.l});
  }
  scaled.p = std::clamp(ranks, by_ranks.front().p, by_ranks.back().p);
  scaled.g = g_curve.rate_at(ranks);
  scaled.l = l_curve.rate_at(ranks);
  return scaled;
}

void Machine::save(const std::string& path) const {
  OutputFile file(path);
  file.write(to_json());
  file.commit();
}

std::string Machine::to_json() const {
  OrderedJson object{{"format", "bsp-machine"},
                     {"version", 1},
                     {"name", name},
                     {"p", p},
                     {"r", r},
                     {"g", g},
                     {"l", l}};
  if (!source.empty()) object["source"] = source;
  if (!assumed.empty()) object["assumed"] = assumed;
  for (const Scale& scale : by_ranks)
    object["by_ranks"].push_back({{"p", scale.p}, {"g", scale.g}, {"l", scale.l}});
  if (node) object["node"] = json_of(*node);
  if (inside) object["inside"] = json_of(*inside);
  if (between) object["between"] = json_of(*between);
  if (probe) object["probe"] = json_of(*probe);
  return detail::json_document(object);
}

}  // namespace bsp
