#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/cost/ledger.hpp>

#include "cost/ledger_records.hpp"

namespace bsp {
namespace {

using detail::FieldError;
using detail::Json;
using Visit = FunctionRef<void(const Ledger&, const Superstep&)>;

/// Checks what holds between the lines of a ledger.
class LedgerReader {
 public:
  /// Without `visit`, supersteps are passed over.
  explicit LedgerReader(const Visit* visit) : visit_(visit) {}

  /// Whether `line` need not even be parsed.
  [[nodiscard]] bool skips(std::string_view line) const {
    return visit_ == nullptr && has_header() && line.starts_with(R"({"step":)");
  }

  [[nodiscard]] bool has_header() const { return ledger_.p != 0; }

  void read(const Json& line) {
    if (!has_header()) {
      read_header(line);
    } else if (detail::is_superstep(line)) {
      if (visit_ != nullptr) read_superstep(line);
    } else if (line.contains("format")) {
      throw FieldError("format", "starts a second ledger; keep each in a file of its own");
    } else {
      const std::string kind = detail::text(line, "record");
      detail::read_record(line, kind, ledger_);
      if (kind == "end") read_end(line);
    }
  }

  Ledger finish(bool is_cut_short) {
    ledger_.is_partial = is_cut_short || (is_recorded_ && !has_ended_) || !ledger_.error.empty();
    return std::move(ledger_);
  }

 private:
  void read_header(const Json& line) {
    detail::require_format(line, "bsp-ledger", 1);
    ledger_.p = detail::rank_count(line);
    ledger_.program = detail::text(line, "program");
    if (line.contains("nodes"))
      ledger_.nodes = static_cast<int>(
          detail::as_whole(line["nodes"], "nodes", 1, std::numeric_limits<int>::max()));
    if (line.contains("workers"))
      ledger_.workers = static_cast<int>(
          detail::as_whole(line["workers"], "workers", 1, std::numeric_limits<int>::max()));
    is_recorded_ = line.contains("recorder");
  }

  void read_superstep(const Json& line) {
    const Superstep step = detail::read_superstep(line, ledger_.p, next_step_);
    if (supersteps_ > 0 && step.step <= last_step_) {
      throw FieldError("step", fmt::format("is {}, but follows step {}; the numbers must rise",
                                           step.step, last_step_));
    }
    supersteps_ += step.count;
    if (supersteps_ > detail::largest_count) throw FieldError("count", "takes the sum past 2^53");
    last_step_ = step.step;
    next_step_ = step.step + step.count;
    has_ended_ = false;
    (*visit_)(ledger_, step);
  }

  void read_end(const Json& line) {
    const double promised = detail::amount(line, "supersteps");
    if (visit_ != nullptr && line.contains("supersteps") &&
        promised != static_cast<double>(supersteps_)) {
      throw FieldError("supersteps", fmt::format("is {}, but the lines above hold {}; if you "
                                                 "changed them on purpose, remove this line",
                                                 promised, supersteps_));
    }
    has_ended_ = true;
  }

  const Visit* visit_;
  Ledger ledger_;
  bool is_recorded_ = false;
  bool has_ended_ = false;
  std::uint64_t supersteps_ = 0;
  std::uint64_t last_step_ = 0;
  std::uint64_t next_step_ = 0;
};

/// Whether `line` is the good beginning of an object, as a writer that is killed leaves it.
bool is_unfinished(std::string_view line) {
  try {
    return Json::parse(line).is_discarded();
  } catch (const Json::parse_error& error) {
    return line.starts_with('{') && error.byte > line.size();
  } catch (const Json::exception&) {
    return false;
  }
}

Ledger read_file(const std::string& path, const Visit* visit) {
  std::ifstream file = open_text_file(path);
  LedgerReader reader(visit);
  std::string raw;
  for (std::uint64_t number = 1; std::getline(file, raw); ++number) {
    const std::string_view line = trimmed(without_byte_order_mark(raw));
    if (line.empty() || line.starts_with('#') || line.starts_with("//") || reader.skips(line))
      continue;
    if (file.eof() && reader.has_header() && is_unfinished(line)) return reader.finish(true);
    if (line == "{") {
      throw FileError(path, number,
                      "a ledger has each JSON object on one line; is this a machine file?");
    }
    try {
      reader.read(detail::parse_object(line, path, number));
    } catch (const FieldError& error) {
      throw FileError(path, number, error.what());
    }
  }
  if (file.bad()) throw FileError(path, "reading failed before the end of the file");
  if (!reader.has_header()) throw FileError(path, 1, "the file is empty; expected a ledger");
  return reader.finish(false);
}

}  // namespace

Ledger Ledger::scan(const std::string& path, Visit visit) {
  return read_file(path, &visit);
}

Ledger Ledger::scan_records(const std::string& path) {
  return read_file(path, nullptr);
}

Ledger Ledger::load(const std::string& path) {
  std::vector<Superstep> supersteps;
  Ledger ledger =
      scan(path, [&](const Ledger&, const Superstep& step) { supersteps.push_back(step); });
  ledger.supersteps = std::move(supersteps);
  return ledger;
}

}  // namespace bsp
