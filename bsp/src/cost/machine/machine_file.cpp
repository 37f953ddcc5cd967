#include "cost/machine/machine_file.hpp"

#include <algorithm>

#include <bsp/core/error.hpp>

#include "cost/json/json_quantities.hpp"

namespace bsp::detail {
namespace {

using Warnings = std::vector<std::string>;

Curve as_bandwidths(const Json& value, std::string_view key) {
  return as_curve(value, key, as_bandwidth);
}

/// Calls `read(section)`, and prefixes the key of any FieldError with the section's name.
template <class Read>
auto within(const Json& object, std::string_view key, Warnings& warnings, Read read) {
  JsonSection section(object, key);
  try {
    auto value = read(section);
    section.warn_of_the_rest(warnings);
    return value;
  } catch (const FieldError& error) {
    throw FieldError(std::string(key) + "." + error.key(), error.cause());
  }
}

ProbeRecord read_probe(JsonSection& probe) {
  const auto interval = [&](std::string_view key) {
    const auto& ends = as_list(probe.required(key), key, 2);
    return Interval{as_amount(ends[0], key), as_amount(ends[1], key)};
  };
  ProbeRecord record{probe.text("pattern"),
                     interval("r_interval"),
                     interval("g_interval"),
                     interval("l_interval"),
                     {}};
  for (const Json& value : as_list(probe.required("points"), "points")) {
    const auto& point = as_list(value, "points", 2);
    record.points.push_back({as_amount(point[0], "points"), as_amount(point[1], "points")});
  }
  probe.optional("not_measured", record.not_measured, as_notes);
  for (const auto& [key, rates] : {std::pair("loaded", &record.loaded), {"alone", &record.alone}}) {
    if (const Json* value = probe.find(key)) *rates = read_rates(*value);
  }
  return record;
}

Node read_node(JsonSection& section, AsTime as_time) {
  Node node{.ranks = as_count(section.required("ranks"), "ranks"),
            .bandwidth = as_bandwidths(section.required("bandwidth"), "bandwidth")};
  section.optional("memory", node.memory_bytes, as_bytes);
  section.optional("gpus", node.gpus, as_count);
  node.gpu = section.text("gpu");
  section.optional("r_alone", node.r_alone, as_flop_rate);
  section.optional("bandwidth_alone", node.bandwidth_alone, as_bandwidths);
  section.optional("unevenness", node.unevenness, as_fraction);
  section.optional("first_touch", node.first_touch, as_time);
  section.optional("put_call", node.put_call, as_time);
  section.optional("put_byte", node.put_byte, as_time);
  section.optional("spread", node.spread, as_fraction);
  return node;
}

Link read_link(JsonSection& section, AsTime as_time) {
  const auto as_times = [&](const Json& value, std::string_view key) {
    return as_curve(value, key, as_time);
  };
  Link link{.l = as_times(section.required("l"), "l"),
            .message = as_times(section.required("message"), "message")};
  if (link.l.points[0].x < 2) throw FieldError("l", "must start at 2 or more");
  section.optional("cold", link.cold, as_times);
  section.optional("further", link.further, as_times);
  section.optional("direct", link.direct, as_times);
  section.optional("put_request", link.put_request, as_time);
  section.optional("get_request", link.get_request, as_time);
  section.optional("split", link.split, as_time);
  section.optional("burst", link.burst, as_time);
  section.optional("one_way", link.one_way, as_fraction);
  section.optional("overlap", link.overlap, as_fraction);
  if (const Json* share = section.find("background"))
    link.background = as_fraction(*share, "background");
  section.optional("node_bandwidth", link.node_bandwidth, as_bandwidth);
  section.optional("spread", link.spread, as_fraction);
  return link;
}

std::vector<CollectiveTime> as_collective_times(const Json& value, std::string_view key,
                                                AsTime as_time) {
  std::vector<CollectiveTime> times;
  for (const Json& entry : as_list(value, key)) {
    const auto& fields = as_list(entry, key, 3);
    times.push_back({as_count(fields[0], key), as_count(fields[1], key), as_time(fields[2], key)});
    if (times.back().nodes < 2 || times.back().seconds <= 0)
      throw FieldError(key, "needs 2 nodes or more, and a time above 0");
  }
  const auto shape = [](const CollectiveTime& time) {
    return std::pair(time.ranks_per_node, time.nodes);
  };
  std::ranges::sort(times, {}, shape);
  if (std::ranges::adjacent_find(times, {}, shape) != times.end())
    throw FieldError(key, "has the same nodes and ranks a node twice");
  return times;
}

Link read_network(JsonSection& section, AsTime as_time) {
  const auto as_times = [&](const Json& value, std::string_view key) {
    return as_collective_times(value, key, as_time);
  };
  Link link = read_link(section, as_time);
  if (const Json* times = section.find("device_message"))
    link.device_message = as_curve(*times, "device_message", as_time);
  section.optional("barriers", link.barriers, as_times);
  section.optional("all_reduces", link.all_reduces, as_times);
  return link;
}

Machine::Scale read_scale(JsonSection& section, AsTime as_time) {
  return {as_count(section.required("p"), "p"), as_time(section.required("g"), "g"),
          as_time(section.required("l"), "l")};
}

Machine read_fields(const Json& object) {
  JsonSection file(object, "");
  std::ignore = file.required("format");
  std::ignore = file.required("version");
  require_format(object, "bsp-machine", 1);
  Machine machine{.name = file.text("name"), .r = as_flop_rate(file.required("r"), "r")};
  const AsTime as_time{machine.r};
  const Machine::Scale own = read_scale(file, as_time);
  machine.p = own.p;
  machine.g = own.g;
  machine.l = own.l;
  if (const Json* source = file.find_informational("source");
      source != nullptr && source->is_string())
    machine.source = *source;
  if (const Json* assumed = file.find_informational("assumed"))
    machine.assumed = as_notes(*assumed, "assumed");

  Warnings& warnings = machine.warnings;
  const auto timed = [&](auto read) {
    return [&warnings, as_time, read](const Json& value, std::string_view key) {
      return within(value, key, warnings,
                    [&](JsonSection& section) { return read(section, as_time); });
    };
  };
  file.optional("probe", machine.probe,
                timed([](JsonSection& section, AsTime) { return read_probe(section); }));
  file.optional("node", machine.node, timed(read_node));
  file.optional("inside", machine.inside, timed(read_link));
  file.optional("between", machine.between, timed(read_network));
  if (!machine.node && (machine.inside || machine.between)) std::ignore = file.required("node");
  if (const Json* scales = file.find("by_ranks")) {
    for (const Json& scale : as_list(*scales, "by_ranks"))
      machine.by_ranks.push_back(timed(read_scale)(scale, "by_ranks"));
    std::ranges::sort(machine.by_ranks, {}, &Machine::Scale::p);
    if (const Machine listed = machine.at(machine.p);
        listed.g != machine.g || listed.l != machine.l)
      warnings.emplace_back(R"("by_ranks" counts, and has another "g" or "l" for that "p")");
  }
  file.warn_of_the_rest(warnings);
  return machine;
}

}  // namespace

std::vector<std::string> as_notes(const Json& value, std::string_view key) {
  std::vector<std::string> notes;
  for (const Json& note : as_list(value, key))
    notes.push_back(note.is_string() ? note.get<std::string>() : note.dump());
  return notes;
}

Machine read_machine(const HandwrittenFile& file) {
  return read_named(file, read_fields);
}

}  // namespace bsp::detail
