#include "cost/fit/ledger_summary.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "cost/clocks/compute_growth.hpp"
#include "cost/fit/amounts.hpp"
#include "cost/fit/chains.hpp"
#include "cost/fit/parameters.hpp"
#include "cost/fit/traffic_pattern.hpp"
#include "cost/gpu_loads/gpu_tally.hpp"
#include "cost/ledger_reader/ledger_source.hpp"
#include "cost/network/exchange.hpp"
#include "cost/pricing/core_speed.hpp"
#include "cost/pricing/gpu_pricer.hpp"
#include "cost/pricing/imbalance.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t most_parts = 256;
constexpr std::size_t most_operations_of_a_part = 256;
/// Each chain through a label costs a pass over the members of every superstep.
constexpr std::size_t most_chains_through_labels = 32;

/// A phase, a label and a collective.
using PartName = std::array<std::string, 3>;

struct Label {
  PartName name;
  /// The name with '#' for each number.
  PartName family;
  bool are_shares_reduced = false;
  bool is_among_neighbours = false;
  bool is_tested = false;
  TrafficSums traffic{};
  std::set<std::size_t> rows_with_traffic{};
  GpuTally gpu{};
  double first_compute_seconds = 0;
  double compute_seconds = 0;
};

/// One ledger, with its own labels.
struct Digest {
  std::string path;
  std::string program;
  RunSummary run;
  bool is_memory_counted = false;
  std::vector<Label> labels;
  Chains chains;
  /// For the labels of groups, by their place in `labels`: the longest chain through each.
  std::map<std::size_t, StepClasses> chains_through;
  bool has_gpu_work = false;
};

std::string without_numbers(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c >= '0' && c <= '9'; }, '#');
  text.erase(std::ranges::unique(text, [](char a, char b) { return a == '#' && b == '#'; }).begin(),
             text.end());
  return text;
}

Label label_of(const Superstep& step) {
  // Filling a pipeline and running it follow different laws.
  const std::string collective = step.pipelining == Pipelining::none
                                     ? step.collective
                                     : std::string(part_name_of(step.pipelining));
  // A sync without a label is named by its line, whose number is no counter.
  return {{step.phase, step.label, collective},
          {without_numbers(step.phase),
           step.label == step.source ? step.label : without_numbers(step.label), collective}};
}

Variables memory_of(const Ledger& ledger) {
  Variables sizes{{"memory", ledger.rank_bytes() - ledger.runtime_bytes},
                  {"buffers", ledger.runtime_bytes},
                  {"working_set", working_set_bytes(ledger)}};
  if (ledger.other_bytes > 0) sizes["other_memory"] = ledger.other_bytes;
  if (ledger.device_bytes > 0) sizes["device_memory"] = ledger.device_bytes;
  return sizes;
}

PathCompute path_compute_of(const Superstep& step, double slowest_seconds, ComputeGrowth& growth,
                            const Ledger& ledger) {
  if (!growth.is_needed()) return {slowest_seconds};
  const double seconds = growth.add(step, slowest_seconds);
  // Sampled traffic has no law of its own, and keeps its ratio to the time.
  const bool scales_bytes = ledger.is_from_mpi_calls && slowest_seconds > 0;
  return {seconds, true, scales_bytes ? seconds / slowest_seconds : 1};
}

Digest digest_of(const std::string& path) {
  std::error_code ignored;
  if (is_fifo(std::filesystem::status(path, ignored)))
    throw FileError(path, "is a pipe, but fitting reads a ledger twice");
  std::map<RowName, TrafficSums, std::less<>> traffic;
  LedgerSource source(path, [&](const Ledger&, const RankTotals& totals) {
    traffic[{totals.phase, totals.label, totals.source}].add(totals);
  });
  const Ledger& ledger = source.records();
  Imbalance imbalance(ledger);
  ComputeGrowth growth(ledger);
  std::vector<CriticalPath> critical_paths;
  critical_paths.reserve(nominal_machines.size());
  for (const NominalMachine& machine : nominal_machines)
    critical_paths.emplace_back(ledger.p, machine);
  std::map<std::size_t, CriticalPath> paths_through;
  std::vector<Label> labels;
  std::map<PartName, std::size_t> places;
  Profile profile;
  const auto add_step = [&](const Superstep& step) {
    Label label = label_of(step);
    // Past this many the ledger has no totals for a label either.
    if (labels.size() >= Profile::most_labels && !places.contains(label.name))
      label.name = label.family;
    const auto [place, is_new] = places.try_emplace(label.name, labels.size());
    if (is_new) labels.push_back(std::move(label));
    Label& own = labels[place->second];
    own.are_shares_reduced |= step.shares && step.shares->are_reduced;
    own.is_among_neighbours |= step.is_among_neighbours;
    own.is_tested |= step.overlap && step.overlap->is_tested;
    if (source.has_gpu_work()) own.gpu.add(step);
    const std::size_t row = profile.add(step, ledger.p);
    if (const auto found = traffic.find(std::tie(step.phase, step.label, step.source));
        found != traffic.end() && own.rows_with_traffic.insert(row).second)
      own.traffic.add(found->second);
    const double seconds = step.timing ? imbalance.slowest_seconds(step, *step.timing, row) : 0;
    if (is_new) own.first_compute_seconds = seconds;
    own.compute_seconds += static_cast<double>(step.count) * seconds;
    const PathCompute compute = path_compute_of(step, seconds, growth, ledger);
    if (!step.group.empty() && paths_through.size() < most_chains_through_labels)
      paths_through.try_emplace(place->second, critical_paths[0]);
    for (CriticalPath& each : critical_paths) each.add(step, place->second, compute);
    for (auto& [favoured, each] : paths_through)
      each.add(step, place->second, compute, favoured == place->second);
  };
  source.for_each_superstep([&](const Superstep& step) {
    step.gpu.empty() ? add_step(step) : add_step(without_gpu_time(step));
  });
  if (ledger.is_partial)
    throw FileError(path, "is partial: its run did not finish, and would spoil the fit");

  RunSummary run{as_variables(ledger.parameters), {}, memory_of(ledger), recording_of(ledger)};
  run.variables["p"] = ledger.p;
  Digest digest{
      path, ledger.program,       std::move(run), ledger.program_bytes > 0, std::move(labels), {},
      {},   source.has_gpu_work()};
  for (CriticalPath& each : critical_paths) digest.chains.push_back(each.finish());
  for (auto& [label, each] : paths_through) digest.chains_through[label] = each.finish();
  return digest;
}

/// Gives all runs a chain through each label that no critical path of one of them has in full,
/// since its group may be the slowest at another size.
void add_chains_through_missed_labels(std::vector<Digest>& digests) {
  std::set<PartName> missed;
  for (const Digest& digest : digests) {
    for (const auto& item : digest.chains_through) {
      const auto count_on = [&](const StepClasses& chain) {
        return amounts_of(chain.of(item.first), "").at("S");
      };
      const auto lacks_it = [&](const StepClasses& chain) {
        return count_on(chain) < count_on(item.second);
      };
      if (missed.size() < most_chains_through_labels &&
          std::ranges::all_of(digest.chains, lacks_it))
        missed.insert(digest.labels[item.first].name);
    }
  }
  for (Digest& digest : digests) {
    for (const PartName& name : missed) {
      const auto found = digest.chains_through.find(
          std::ranges::find(digest.labels, name, &Label::name) - digest.labels.begin());
      digest.chains.push_back(found == digest.chains_through.end() ? digest.chains[0]
                                                                   : found->second);
    }
  }
}

/// For each family, its names, and in how many runs each occurs.
template <class Name>
using RunCounts = std::map<Name, std::map<Name, std::size_t>>;

/// The families whose numbers count something, such as levels, that differs between the runs.
template <class Name>
std::set<Name> counting_families(const RunCounts<Name>& run_counts, std::size_t run_count) {
  std::set<Name> families;
  for (const auto& [family, names] : run_counts) {
    const bool differs =
        std::ranges::any_of(names, [&](const auto& item) { return item.second < run_count; });
    if (names.size() > (differs ? 1 : 8)) families.insert(family);
  }
  return families;
}

struct Families {
  std::set<PartName> of_labels;
  std::set<std::string> of_kernels;
};

Families families_of(const std::vector<Digest>& digests) {
  RunCounts<PartName> labels;
  RunCounts<std::string> kernels;
  for (const Digest& digest : digests) {
    std::set<std::string> own_kernels;
    for (const Label& label : digest.labels) {
      ++labels[label.family][label.name];
      for (const std::vector<GpuOperation>& load : label.gpu.loads(1)) {
        for (const GpuOperation& operation : load) own_kernels.insert(operation.kernel);
      }
    }
    for (const std::string& kernel : own_kernels) ++kernels[without_numbers(kernel)][kernel];
  }
  return {counting_families(labels, digests.size()), counting_families(kernels, digests.size())};
}

/// Also adds the operations that `part` lacks.
GpuLoad load_of(std::vector<GpuOperation> operations, ModelPart& part,
                const std::set<std::string>& families) {
  GpuLoad load;
  for (GpuOperation& operation : operations) {
    if (std::string family = without_numbers(operation.kernel); families.contains(family))
      operation.kernel = std::move(family);
    const std::size_t place =
        std::ranges::find(part.gpu, name_of(operation),
                          [](const OperationLaws& each) { return name_of(each.typical); }) -
        part.gpu.begin();
    if (place == most_operations_of_a_part) {
      throw UsageError(
          fmt::format("the label {} has more than the {} kernels and copies that can be fitted",
                      excerpt(part.label), most_operations_of_a_part));
    }
    if (place == part.gpu.size()) part.gpu.push_back({operation});
    Launch& typical = part.gpu[place].typical.launch;
    if (operation.launch.flops + operation.launch.bytes > typical.flops + typical.bytes)
      typical = operation.launch;
    load.push_back({place, operation.count, operation.launch});
  }
  return load;
}

/// Gives the digest's run a summary of each part, and adds the parts that the model lacks.
void add_run(Model& model, const Digest& digest, const Families& families) {
  Chains chains(digest.chains.size());
  std::map<std::size_t, TrafficSums> traffic;
  std::map<std::size_t, GpuTally> gpu;
  std::map<std::size_t, double> first_seconds;
  std::map<std::size_t, double> all_seconds;
  for (std::size_t place = 0; place < digest.labels.size(); ++place) {
    const Label& label = digest.labels[place];
    const PartName& name = families.of_labels.contains(label.family) ? label.family : label.name;
    const std::size_t part =
        std::ranges::find(model.parts, name,
                          [](const ModelPart& each) {
                            return PartName{each.phase, each.label, each.collective};
                          }) -
        model.parts.begin();
    if (part == most_parts)
      throw UsageError(
          fmt::format("the ledgers have more than the {} labels that can be fitted", most_parts));
    if (part == model.parts.size())
      model.parts.push_back({name[0], name[1], name[2], Method::parts});
    model.parts[part].are_shares_reduced |= label.are_shares_reduced;
    model.parts[part].is_among_neighbours |= label.is_among_neighbours;
    model.parts[part].is_tested |= label.is_tested;
    for (std::size_t chain = 0; chain < chains.size(); ++chain) {
      for (const StepClass& each : digest.chains.at(chain).of(place))
        chains.at(chain).add(part, each);
    }
    traffic[part].add(label.traffic);
    gpu[part].add(label.gpu);
    first_seconds.try_emplace(part, label.first_compute_seconds);
    all_seconds[part] += label.compute_seconds;
  }
  RunSummary& run = model.runs.emplace_back(digest.run);
  for (std::size_t part = 0; part < model.parts.size(); ++part) {
    PartSummary& summary = run.parts.emplace_back(summary_of(chains, part));
    summary.traffic = traffic[part].pattern(static_cast<int>(run.variables.at("p")));
    if (all_seconds[part] > 0)
      summary.first_compute_share = first_seconds[part] / all_seconds[part];
    for (auto& operations : gpu[part].loads(amounts_of(summary.steps, "").at("S")))
      summary.gpu_loads.push_back(
          load_of(std::move(operations), model.parts[part], families.of_kernels));
  }
}

}  // namespace

LedgerSummaries summarise_ledgers(std::span<const std::string> paths) {
  std::vector<Digest> digests;
  for (const std::string& path : paths) {
    const Digest& digest = digests.emplace_back(digest_of(path));
    const Digest& first = digests[0];
    if (digest.program != first.program)
      throw FileError(path,
                      fmt::format("is of the program {}, but {} is of {}", excerpt(digest.program),
                                  first.path, excerpt(first.program)));
    if (digest.has_gpu_work != first.has_gpu_work) {
      throw FileError(path, fmt::format("has {}GPU work, unlike {}; fit the two kinds of run apart",
                                        digest.has_gpu_work ? "" : "no ", first.path));
    }
    require_variables(digest.run.variables, path, first.run.variables, first.path);
    require_variables(first.run.variables, first.path, digest.run.variables, path);
  }
  std::ranges::stable_sort(digests, std::greater{}, [](const Digest& digest) {
    return std::tie(digest.run.variables.at("p"), digest.run.variables);
  });
  add_chains_through_missed_labels(digests);
  LedgerSummaries summaries{{.program = digests[0].program}, {}};
  const Families families = families_of(digests);
  for (const Digest& digest : digests) {
    add_run(summaries.model, digest, families);
    summaries.paths.push_back(digest.path);
    summaries.is_memory_counted &= digest.is_memory_counted;
  }
  for (RunSummary& run : summaries.model.runs) run.parts.resize(summaries.model.parts.size());
  return summaries;
}

}  // namespace bsp::detail
