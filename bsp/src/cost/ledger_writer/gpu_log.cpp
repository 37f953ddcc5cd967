#include "cost/ledger_writer/gpu_log.hpp"

#include <algorithm>
#include <ranges>

namespace bsp::detail {
namespace {

/// How far back `add_operation` looks for an equal operation: enough for a loop body of kernels.
constexpr std::size_t operations_searched = 32;
/// Without a limit, an irregular program would write an operation list for each of thousands of
/// ranks in every superstep.
constexpr std::size_t most_kinds_of_rank = 16;

bool is_same_call(const GpuOperation& left, const GpuOperation& right) {
  return left.kind == right.kind && left.launch == right.launch && left.kernel == right.kernel &&
         left.is_message == right.is_message && left.is_overlapped == right.is_overlapped;
}

bool is_same_work(const GpuWork& left, const GpuWork& right) {
  return std::ranges::equal(left.operations, right.operations, [](const auto& a, const auto& b) {
    return is_same_call(a, b) && a.count == b.count;
  });
}

/// A rough GPU time on a typical card, for sorting ranks. The unit is bytes of memory traffic.
double weight_of(const GpuWork& work) {
  constexpr double flops_per_byte = 10;
  constexpr double slowness_of_link = 60;
  constexpr double bytes_per_latency = 1e7;
  double weight = 0;
  for (const GpuOperation& operation : work.operations) {
    const Launch& launch = operation.launch;
    const double bytes = operation.kind == GpuOperation::Kind::kernel
                             ? std::max(launch.bytes, launch.flops / flops_per_byte)
                             : launch.bytes * slowness_of_link;
    weight += operation.count * (bytes_per_latency + bytes);
  }
  return weight;
}

void add_ranks(GpuWork& work, const GpuWork& other) {
  work.rank = std::min(work.rank, other.rank);
  work.rank_count += other.rank_count;
  work.w = std::max(work.w, other.w);
  work.host_seconds = std::max(work.host_seconds, other.host_seconds);
}

}  // namespace

void add_operation(std::vector<GpuOperation>& operations, const GpuOperation& operation) {
  for (std::size_t back = 1; back <= std::min(operations.size(), operations_searched); ++back) {
    GpuOperation& earlier = operations[operations.size() - back];
    if (!is_same_call(earlier, operation)) continue;
    earlier.count += operation.count;
    if (operation.seconds) earlier.seconds = earlier.seconds.value_or(0) + *operation.seconds;
    return;
  }
  operations.push_back(operation);
}

void GpuLog::add(std::uint64_t key, GpuWork work) {
  std::vector<GpuWork>& kinds = steps_[key];
  for (GpuWork& kind : kinds) {
    if (!is_same_work(kind, work)) continue;
    add_ranks(kind, work);
    for (std::size_t i = 0; i < work.operations.size(); ++i)
      kind.operations[i].seconds = std::max(kind.operations[i].seconds, work.operations[i].seconds);
    return;
  }
  kinds.push_back(std::move(work));
  if (kinds.size() <= most_kinds_of_rank) return;
  // The slowest ranks determine the time, so the two entries with the least work are merged.
  std::ranges::stable_sort(kinds, std::greater{}, weight_of);
  add_ranks(kinds[kinds.size() - 2], kinds.back());
  kinds.pop_back();
}

std::span<const GpuWork> GpuLog::of(std::uint64_t key) const {
  const auto found = steps_.find(key);
  return found == steps_.end() ? std::span<const GpuWork>() : found->second;
}

void GpuLog::pack(Buffer& packed) const {
  std::size_t count = 0;
  for (const auto& [key, kinds] : steps_) count += kinds.size();
  packed.push(count);
  const auto push_all = [&](const auto&... values) { (packed.push(values), ...); };
  for (const auto& [key, kinds] : steps_) {
    for (const auto& [rank, rank_count, w, host_seconds, operations] : kinds) {
      push_all(key, rank, rank_count, w, host_seconds, operations.size());
      for (const GpuOperation& operation : operations) {
        push_all(operation.kind, operation.kernel.size());
        packed.append(text_bytes(operation.kernel));
        push_all(operation.launch, operation.count, operation.seconds, operation.is_message,
                 operation.is_overlapped);
      }
    }
  }
}

void GpuLog::merge(const GpuLog& other) {
  for (const auto& [key, kinds] : other.steps_) {
    for (const GpuWork& work : kinds) add(key, work);
  }
}

void GpuLog::merge(ByteReader& reader) {
  for (auto left = reader.read<std::size_t>(); left > 0; --left) {
    const auto key = reader.read<std::uint64_t>();
    GpuWork work{reader.read<int>(), reader.read<int>(), reader.read<double>(),
                 reader.read<double>()};
    work.operations.resize(reader.read<std::size_t>());
    for (GpuOperation& operation : work.operations) {
      operation = {reader.read<GpuOperation::Kind>(),
                   std::string(as_text(reader.take(reader.read<std::size_t>()))),
                   reader.read<Launch>(),
                   reader.read<double>(),
                   reader.read<std::optional<double>>(),
                   reader.read<bool>(),
                   reader.read<bool>()};
    }
    add(key, std::move(work));
  }
}

}  // namespace bsp::detail
