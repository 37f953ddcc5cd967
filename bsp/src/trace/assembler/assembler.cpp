#include "trace/assembler/assembler.hpp"

#include <thread>

#include <bsp/core/error.hpp>

#include "core/system.hpp"
#include "cost/ledger_writer/core_rates.hpp"
#include "cost/ledger_writer/ledger_lines.hpp"
#include "trace/assembler/replay.hpp"
#include "trace/assembler/step_writer.hpp"

namespace bsp::detail::trace {
namespace {

using Headers = std::span<const Header* const>;

struct Host {
  int rank_count = 0;
  cpu_set_t cores{};
};

std::map<std::string, Host> hosts_of(Headers headers) {
  std::map<std::string, Host> hosts;
  for (const Header* header : headers) {
    if (header == nullptr) continue;
    Host& host = hosts[header->host.data()];
    ++host.rank_count;
    CPU_OR(&host.cores, &host.cores, &header->cores);
  }
  return hosts;
}

LedgerHeader describe_run(Headers headers) {
  const Header& first = *headers[0];
  const std::map<std::string, Host> hosts = hosts_of(headers);
  int running = 0;
  for (const auto& [name, host] : hosts)
    running += std::min(host.rank_count, CPU_COUNT(&host.cores));
  const bool shares_cores = running < first.p - std::ranges::count(headers, nullptr);
  int workers = first.workers;
  if (workers == 0 && shares_cores) workers = running;
  return {first.p, static_cast<int>(hosts.size()), workers, first.program.data(), true};
}

std::uint64_t working_set_bytes(const Header& header) {
  return std::min(std::ranges::max(header.footprints, {}, &Footprint::bytes).bytes,
                  header.data_bytes);
}

/// Measures a core of rank 0's host while as many others are busy as in the run.
Rates measure_rates(Headers headers, int workers) {
  const Host host = hosts_of(headers).at(headers[0]->host.data());
  sched_setaffinity(0, sizeof host.cores, &host.cores);
  const int thread_count =
      std::min({(workers > 0 ? workers : host.rank_count) * headers[0]->threads,
                host.rank_count * headers[0]->threads, available_cores()});
  const std::size_t data_bytes = host.rank_count * headers[0]->data_bytes;
  const auto measure = [&] { return measure_core_rates(data_bytes, thread_count, true); };
  std::vector<std::jthread> others;
  for (int thread = 1; thread < thread_count; ++thread) others.emplace_back(measure);
  return measure();
}

void append_calls(Buffer& out, Headers headers) {
  const auto p = static_cast<double>(headers.size());
  for (std::size_t call = 0; call < std::size(calls); ++call) {
    MpiCall sum{std::string(calls[call].name)};
    const auto add = [&](Spread& spread, Nanoseconds time) {
      spread = {std::max(spread.largest, to_seconds(time)), spread.mean + (to_seconds(time) / p)};
    };
    for (const Header* header : headers) {
      if (header == nullptr) continue;
      const CallTotals& own = header->totals[call];
      sum.count += own.count;
      sum.sent_bytes += static_cast<double>(own.sent_bytes);
      sum.unpriced_count += own.unpriced_count;
      sum.any_source_count += own.any_source_count;
      add(sum.time, own.time);
      add(sum.unpriced_time, own.unpriced_time);
    }
    if (sum.count > 0) append_call(out, sum);
  }
}

void append_rank_records(Buffer& out, int rank, RankProgram& program) {
  out.append(text_bytes(program.take_lines()));
  for (const auto& [name, totals] : program.regions()) append_region(out, totals);
  const Header* header = program.header();
  if (header == nullptr || !header->is_finished) return;
  append_memory(out, rank,
                {header->peak_bytes, header->data_bytes, 0, {}, working_set_bytes(*header)});
  if (header->threads > 1) append_threads(out, rank, {header->threads, header->helper_time});
}

/// Removes only what the recorder has made.
void remove_traces(const std::filesystem::path& folder, int p) {
  std::error_code ignored;
  for (int rank = 0; rank < p; ++rank)
    std::filesystem::remove(folder / std::to_string(rank), ignored);
  std::filesystem::remove(folder / "turns", ignored);
  std::filesystem::remove(folder, ignored);
}

}  // namespace

void assemble(const std::filesystem::path& folder, LedgerFile& ledger) {
  const Nanoseconds start = now();
  Names names;
  Groups groups;
  std::vector<std::optional<TraceReader>> traces = open_traces(folder);
  const auto p = static_cast<int>(traces.size());
  std::vector<RankProgram> ranks;
  ranks.reserve(p);
  std::vector<const Header*> headers;
  headers.reserve(p);
  for (int rank = 0; rank < p; ++rank)
    headers.push_back(ranks.emplace_back(rank, std::move(traces[rank]), names, groups).header());
  traces.clear();

  Buffer text;
  const LedgerHeader run = describe_run(headers);
  append_header(text, run);
  StepWriter writer(names, p);
  const auto write = [&] {
    ledger.write(text.bytes(), writer.step_count() - ledger.supersteps());
    text.clear();
  };
  write();
  // After a crash the ledger should be there at once.
  const auto is_finished = [](const Header* header) {
    return header != nullptr && header->is_finished;
  };
  std::optional<Rates> rates;
  if (std::ranges::all_of(headers, is_finished)) {
    rates = measure_rates(headers, run.worker_count);
    const int ranks_a_core = p / std::max(run.worker_count, 1);
    for (RankProgram& rank : ranks) {
      rank.allow_for_cold_caches(rates->bandwidth.rate_at(
          static_cast<double>(ranks_a_core * working_set_bytes(*rank.header()))));
    }
  }
  Replay(ranks, names, groups).run([&](const Step& step) {
    constexpr std::size_t block_bytes = std::size_t{1} << 20;
    writer.append_step(text, step);
    for (const Member& member : step.members)
      text.append(text_bytes(ranks[member.rank].take_lines()));
    if (text.size() >= block_bytes) write();
  });
  writer.append_records(text);
  append_calls(text, headers);
  for (int rank = 0; rank < p; ++rank) append_rank_records(text, rank, ranks[rank]);
  if (rates) {
    append_rates(text, *rates);
    append_end(text, writer.step_count(), to_seconds(now() - start), "");
  }
  write();
  if (ledger.has_failed())
    throw FileError(folder, "is kept, since the ledger could not be written");
  remove_traces(folder, p);
}

}  // namespace bsp::detail::trace
