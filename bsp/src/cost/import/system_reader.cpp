#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>

#include "cost/import/readers.hpp"

// What Linux says of a node: lscpu and /proc/meminfo.

namespace bsp::detail::importer {
namespace {

/// Lines of the form "Key: value".
class KeyedLines {
 public:
  explicit KeyedLines(const BenchmarkLog& log) : log_(log) {}

  [[nodiscard]] const LogLine* find(std::string_view key) const {
    const std::string start = std::string(key) + ":";
    const auto found = std::ranges::find_if(
        log_.lines(), [&](const LogLine& line) { return line.text.starts_with(start); });
    return found == log_.lines().end() ? nullptr : &*found;
  }

  /// Each of these is empty or 0 if the key is missing.
  [[nodiscard]] std::string_view text(std::string_view key) const {
    const LogLine* line = find(key);
    return line == nullptr ? "" : line->after(":").value_or("");
  }

  [[nodiscard]] int count(std::string_view key) const {
    const LogLine* line = find(key);
    return line == nullptr || text(key) == "-" ? 0 : log_.count(*line, text(key));
  }

  [[nodiscard]] double number(std::string_view key) const {
    return to_decimal(with_point(text(key))).value_or(0);
  }

  /// From "32K" or "4.1 MiB (88 instances)".
  [[nodiscard]] double bytes(const LogLine& line) const {
    const std::string_view value = line.after(":").value_or("");
    try {
      return parse_bytes(with_point(trimmed(value.substr(0, value.find('(')))));
    } catch (const UsageError& error) {
      log_.refuse(line, error.what());
    }
  }

 private:
  /// lscpu follows the locale's decimal mark, and never groups digits.
  static std::string with_point(std::string_view number) {
    std::string text(number);
    std::ranges::replace(text, ',', '.');
    return text;
  }

  const BenchmarkLog& log_;
};

/// The nominal clock, which busy cores keep better than the highest one.
double clock_hertz(const KeyedLines& lines) {
  const std::string_view name = lines.text("Model name");
  if (const auto at = name.rfind("@ "); at != std::string_view::npos && name.ends_with("GHz"))
    return 1e9 * to_decimal(trimmed(name.substr(at + 2, name.size() - at - 5))).value_or(0);
  // On x86 alone BogoMIPS is twice the clock.
  if (lines.text("Architecture") == "x86_64" && lines.number("BogoMIPS") > 0)
    return 1e6 * lines.number("BogoMIPS") / 2;
  return 1e6 * std::max(lines.number("CPU max MHz"), lines.number("CPU MHz"));
}

/// A core's share of a cache. Up to util-linux 2.33 lscpu prints one cache, as "32K", and since
/// then the sum of all, as "4.1 MiB". `sharers` are the cores that one cache is taken to serve.
double cache_share_bytes(const KeyedLines& lines, const std::string& level, int cores,
                         double sharers) {
  const LogLine* line = lines.find(level + " cache");
  if (line == nullptr) line = lines.find(level);
  if (line == nullptr) return 0;
  return lines.bytes(*line) / (line->contains("iB") ? cores : sharers);
}

}  // namespace

bool read_lscpu(const BenchmarkLog& log, Measurements& found) {
  const KeyedLines lines(log);
  const LogLine* cpus = lines.find("CPU(s)");
  if (cpus == nullptr) return false;
  if (lines.find("Thread(s) per core") == nullptr)
    log.refuse(*cpus, "\"Thread(s) per core\" is missing; save all that LC_ALL=C lscpu prints");
  const int threads = lines.count("CPU(s)");
  const int sockets = std::max(lines.count("Socket(s)"), 1);
  // CPU(s) includes those that are off line, as the second threads of cores often are.
  const double by_sockets = 1.0 * lines.count("Socket(s)") * lines.count("Core(s) per socket");
  const int cores = by_sockets > 0 && by_sockets <= threads
                        ? static_cast<int>(by_sockets)
                        : std::max(threads / std::max(lines.count("Thread(s) per core"), 1), 1);
  if (found.processor && found.processor->cores != cores)
    log.refuse(*cpus, fmt::format("this node has {} cores, but that of {} has {}; import one kind "
                                  "of node at a time",
                                  cores, found.processor->path, found.processor->cores));
  found.processor = {log.path(),
                     cores,
                     threads,
                     clock_hertz(lines),
                     cache_share_bytes(lines, "L1d", cores, 1),
                     cache_share_bytes(lines, "L2", cores, 1),
                     cache_share_bytes(lines, "L3", cores, 1.0 * cores / sockets)};
  return true;
}

bool read_meminfo(const BenchmarkLog& log, Measurements& found) {
  const KeyedLines lines(log);
  const LogLine* line = lines.find("MemTotal");
  if (line == nullptr) return false;
  if (!line->text.ends_with(" kB")) log.refuse(*line, "MemTotal is not in kB, as Linux prints it");
  const double bytes = 1024 * log.positive(*line, lines.text("MemTotal"));
  found.memory_bytes = found.memory_bytes > 0 ? std::min(found.memory_bytes, bytes) : bytes;
  return true;
}

}  // namespace bsp::detail::importer
