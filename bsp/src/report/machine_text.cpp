#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/gpu.hpp>
#include <bsp/report/report.hpp>

#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::string per_second(double bytes) {
  return format_bytes(bytes) + "/s";
}

std::string device_line(const Link& link) {
  if (link.device_message.empty()) return "";
  const auto [size_bytes, seconds] = link.device_message.points.back();
  return fmt::format("Between GPUs: {} more for a short message; {} at {}\n",
                     format_seconds(link.device_message.points.front().y),
                     seconds > 0 ? per_second(size_bytes / seconds) : "-",
                     format_bytes(size_bytes));
}

std::string link_line(const char* name, const Link& link, const char* members) {
  const auto [count, l] = link.l.points.back();
  const auto [size_bytes, seconds] = link.message.points.back();
  return fmt::format("{}: l = {} among {} {}; {} at {}; {} a put\n", name, format_seconds(l), count,
                     members, seconds > 0 ? per_second(size_bytes / seconds) : "-",
                     format_bytes(size_bytes), format_seconds(link.put_request));
}

/// One line for each number of ranks a node.
std::string collective_lines(const char* name, const std::vector<CollectiveTime>& times) {
  std::map<int, std::vector<std::string>> by_ranks;
  for (const auto& [nodes, ranks_per_node, seconds] : times)
    by_ranks[ranks_per_node].push_back(fmt::format("{} on {}", format_seconds(seconds), nodes));
  std::string text;
  for (const auto& [ranks, parts] : by_ranks)
    text += fmt::format("{}, {} a node: {} nodes\n", name, counted(ranks, "rank"),
                        fmt::join(parts, ", "));
  return text;
}

}  // namespace

std::string machine_text(const Machine& machine) {
  const ProbeRecord probe = machine.probe.value_or(ProbeRecord{});
  Table table({"", "value", "95% interval"});
  const auto add = [&](const char* name, double value, Interval interval, auto format) {
    table.add({name, format(value),
               machine.probe ? format(interval.low) + " to " + format(interval.high) : "-"});
  };
  add("r, per rank", machine.r, probe.r, format_rate);
  add("g, per word", machine.g, probe.g, format_seconds);
  add("l, per barrier", machine.l, probe.l, format_seconds);
  std::string text =
      fmt::format("{}, {}\n{}", printable(machine.name), counted(machine.p, "rank"), table.text());
  if (!machine.source.empty()) text += "Source: " + printable(machine.source) + "\n";
  if (const auto& node = machine.node; node && !node->bandwidth.empty()) {
    const auto& points = node->bandwidth.points;
    text +=
        fmt::format("Memory, for each of {}: {} on {}, {} on {}\n", counted(node->ranks, "rank"),
                    per_second(points.front().y), format_bytes(points.front().x),
                    per_second(points.back().y), format_bytes(points.back().x));
  }
  if (machine.node && machine.node->memory_bytes > 0)
    text += "A node's memory: " + format_bytes(machine.node->memory_bytes) + "\n";
  if (machine.inside) text += link_line("Inside a node", *machine.inside, "ranks");
  if (machine.between) {
    text += link_line("Between nodes", *machine.between, "nodes") + device_line(*machine.between) +
            collective_lines("Barrier", machine.between->barriers) +
            collective_lines("All-reduce", machine.between->all_reduces);
  }
  for (const std::string& figure : machine.assumed) text += "Assumed " + printable(figure) + "\n";
  for (const std::string& spot : probe.not_measured)
    text += "Not measured: " + printable(spot) + "\n";
  return text;
}

std::string gpu_file_text(const Gpu& gpu) {
  std::string text = gpu_text(gpu);
  if (gpu.memory_bytes > 0) text += "  " + format_bytes(gpu.memory_bytes) + " of memory\n";
  if (!gpu.source.empty()) text += "  Source: " + printable(gpu.source) + "\n";
  for (const std::string& figure : gpu.assumed) text += "  Assumed " + printable(figure) + "\n";
  return text;
}

std::string machines_text(const std::vector<Machine>& machines) {
  Table table({"name", "p", "r", "g", "l", "models"});
  std::string sources;
  for (const Machine& machine : machines) {
    table.add({machine.name, std::to_string(machine.p), format_rate(machine.r),
               format_seconds(machine.g), format_seconds(machine.l),
               machine.node ? "both" : "classic"});
    sources += fmt::format("{}: {}\n", printable(machine.name), printable(machine.source));
  }
  return table.text() + "\n" + sources;
}

}  // namespace bsp::report
