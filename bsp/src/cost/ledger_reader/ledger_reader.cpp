#include "cost/ledger_reader/ledger_reader.hpp"

#include <array>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/version.hpp>

#include "cost/ledger_reader/ledger_keys.hpp"
#include "cost/ledger_reader/ledger_records.hpp"

namespace bsp::detail {
namespace {

/// Builds a Ledger line by line, and checks that the lines are consistent with each other.
class LedgerReader {
 public:
  explicit LedgerReader(const LedgerPass& pass) : pass_(pass) {}

  /// Whether `line` need not even be parsed.
  [[nodiscard]] bool skips(std::string_view line) const {
    if (!has_header()) return false;
    if (line.starts_with(R"({"step":)"))
      return !pass_.on_superstep &&
             !(seeks_gpu_work() && line.find(R"("gpu")") != std::string_view::npos);
    return !pass_.after_record && line.ends_with('}') && line.starts_with(R"({"record":"t)");
  }

  [[nodiscard]] bool has_header() const { return ledger_.p != 0; }

  void read(Element line) {
    if (!has_header()) {
      read_header(line);
      return;
    }
    if (!has(line, "record") && has(line, "format") && has(line, "version"))
      throw FieldError("format", "starts a second ledger; keep each in a file of its own");
    check_line_keys(line, origin_);
    if (is_superstep(line)) {
      if (seeks_gpu_work()) *pass_.has_gpu_work = has(line, "gpu");
      if (pass_.on_superstep) read_step(line);
    } else {
      const std::string kind = text(line, "record");
      read_record(line, kind, ledger_);
      if (kind == "end") read_end(line);
      if (pass_.after_record) pass_.after_record(ledger_);
    }
  }

  Ledger finish(bool is_cut_short) {
    ledger_.is_partial = is_cut_short || (is_recorded_ && !has_ended_) || !ledger_.error.empty();
    return std::move(ledger_);
  }

 private:
  [[nodiscard]] bool seeks_gpu_work() const {
    return pass_.has_gpu_work != nullptr && !*pass_.has_gpu_work;
  }

  void read_header(Element header) {
    const Json line = as_json(header);
    require_format(line, "bsp-ledger", 1);
    is_recorded_ = line.contains("recorder");
    if (is_recorded_ && line["recorder"] != "bsp " + std::string(version()))
      origin_ = LedgerOrigin::other_version;
    check_header_keys(header, origin_);
    ledger_.p = rank_count(line);
    ledger_.program = text(line, "program");
    ledger_.is_from_mpi_calls =
        line.contains("mpi_calls") && as_flag(line["mpi_calls"], "mpi_calls");
    if (line.contains("nodes"))
      ledger_.nodes =
          static_cast<int>(as_whole(line["nodes"], "nodes", 1, std::numeric_limits<int>::max()));
    if (line.contains("workers"))
      ledger_.workers = static_cast<int>(
          as_whole(line["workers"], "workers", 1, std::numeric_limits<int>::max()));
  }

  void read_step(Element line) {
    const Superstep step = read_superstep(line, ledger_.p, next_step_);
    if (supersteps_ > 0 && step.step <= last_step_) {
      throw FieldError("step", fmt::format("is {}, but follows step {}; the numbers must rise",
                                           step.step, last_step_));
    }
    supersteps_ += step.count;
    if (supersteps_ > largest_count) throw FieldError("count", "takes the sum past 2^53");
    last_step_ = step.step;
    next_step_ = step.step + step.count;
    has_ended_ = false;
    pass_.on_superstep(ledger_, step);
  }

  void read_end(Element line) {
    const double promised = amount(line, "supersteps");
    if (pass_.on_superstep && has(line, "supersteps") &&
        promised != static_cast<double>(supersteps_)) {
      throw FieldError("supersteps", fmt::format("is {}, but the lines above hold {}; if you "
                                                 "changed them on purpose, remove this line",
                                                 promised, supersteps_));
    }
    has_ended_ = true;
  }

  const LedgerPass& pass_;
  Ledger ledger_;
  LedgerOrigin origin_ = LedgerOrigin::typed_or_this_version;
  bool is_recorded_ = false;
  bool has_ended_ = false;
  std::uint64_t supersteps_ = 0;
  std::uint64_t last_step_ = 0;
  std::uint64_t next_step_ = 0;
};

/// Whether `line` is a truncated but otherwise valid JSON object, as a killed writer leaves it.
bool is_unfinished(std::string_view line) {
  try {
    return Json::parse(line).is_discarded();
  } catch (const Json::parse_error& error) {
    return line.starts_with('{') && error.byte > line.size();
  } catch (const Json::exception&) {
    return false;
  }
}

/// Like std::getline, but throws FileError for a line longer than 64 MiB.
bool read_line(std::istream& file, std::string& line, const std::string& path,
               std::uint64_t number) {
  constexpr std::size_t longest_line_bytes = std::size_t{64} << 20;
  std::array<char, 4096> part;
  for (line.clear(); line.size() <= longest_line_bytes; file.clear()) {
    file.getline(part.data(), part.size());
    line.append(part.data(), file.gcount() - (file.good() ? 1 : 0));
    if (file.good() || file.eof() || file.bad()) return file.good() || !line.empty();
  }
  throw FileError(path, number, "the line is longer than 64 MiB; is this a ledger?");
}

}  // namespace

Ledger read_ledger(const std::string& path, const LedgerPass& pass) {
  std::ifstream file = open_text_file(path);
  LedgerReader reader(pass);
  LineParser parser;
  std::string raw;
  for (std::uint64_t number = 1; read_line(file, raw, path, number); ++number) {
    const std::string_view line = trimmed(without_byte_order_mark(raw));
    if (line.empty() || line.starts_with('#') || line.starts_with("//") || reader.skips(line))
      continue;
    if (file.eof() && reader.has_header() && is_unfinished(line)) return reader.finish(true);
    if (line == "{") {
      throw FileError(path, number,
                      "a ledger has each JSON object on one line; is this a machine file?");
    }
    try {
      reader.read(parser.parse(line, path, number));
    } catch (const FieldError& error) {
      throw FileError(path, number, error.what());
    }
  }
  if (file.bad()) throw FileError(path, "reading failed before the end of the file");
  if (!reader.has_header()) throw FileError(path, 1, "the file is empty; expected a ledger");
  return reader.finish(false);
}

}  // namespace bsp::detail
