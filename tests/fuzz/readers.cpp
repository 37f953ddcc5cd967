// A libFuzzer target for each reader, chosen by the program's name: fuzz-ledger and so on. A reader
// may refuse its input with an error of ours; all else is a finding.
#include <cerrno>
#include <cstring>
#include <map>

#include <sys/mman.h>
#include <unistd.h>

#include <bsp/bsp.hpp>
#include <bsp/cost/model.hpp>
#include <bsp/cost/prediction.hpp>
#include <bsp/cost/study.hpp>
#include <bsp/report/gpu.hpp>
#include <bsp/report/report.hpp>

#include "common/application.hpp"
#include "io/graph_file.hpp"
#include "io/matrix_market.hpp"

namespace {

using Path = const std::string&;

const bsp::Machine& cluster() {
  static const bsp::Machine machine = bsp::Machine::find("infiniband-200g");
  return machine;
}

void read_ledger(Path path) {
  std::ignore = bsp::Ledger::load(path);
  std::ignore =
      bsp::report::study_json(bsp::Study::of({.ledger_paths = {path}, .machines = {cluster()}}));
}

void read_machine(Path path) {
  const bsp::Machine machine = bsp::Machine::load(path);
  std::ignore = machine.to_json();
  std::ignore = bsp::report::machine_text(machine);
  static const bsp::Ledger ledger = bsp::Ledger::load(BSP_FIXTURES "/version-1/ledger.jsonl");
  std::ignore = bsp::predict(ledger, machine);
}

void read_model(Path path) {
  const bsp::Model model = bsp::Model::load(path);
  std::ignore = model.to_json();
  bsp::Variables parameters;
  for (const auto& [name, range] : model.ranges) parameters[name] = range.high;
  parameters.erase("p");
  std::ignore = bsp::predict(model, cluster(), 64, parameters);
}

void read_gpu(Path path) {
  std::ignore =
      bsp::report::offload_text({{.flops = 1e6, .items = {1e4, 1, 1}}, 8, 8}, bsp::Gpu::find(path));
}

apps::io::GraphShare read_graph(bsp::World& world, Path path) {
  return apps::io::read_graph(world, path, {});
}

/// On three ranks, since each reads its own part.
template <auto Read>
void read_in_parts(Path path) {
  static bsp::Environment environment({.ledger = "", .ranks = 3, .workers = 1});
  environment.spawn([&](bsp::World& world) {
    try {
      std::ignore = Read(world, path);
    } catch (const apps::Refusal&) {  // NOLINT(bugprone-empty-catch): a refusal is no finding
    }
  });
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto read =
      std::map<std::string, void (*)(Path)>{
          {"fuzz-ledger", read_ledger},
          {"fuzz-machine", read_machine},
          {"fuzz-model", read_model},
          {"fuzz-gpu", read_gpu},
          {"fuzz-matrix", read_in_parts<apps::io::read_matrix_market>},
          {"fuzz-edges", read_in_parts<read_graph>}}
          .at(program_invocation_short_name);
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  try {
    read("/proc/self/fd/" + std::to_string(file));
  } catch (const bsp::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no finding
  }
  return 0;
}
