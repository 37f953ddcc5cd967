// Runs random programs on every transport, and compares all that each rank sees, and every h, with
// the model. RC_PARAMS sets the seed and their number; all ranks draw the same, and shrink alike.
#include <filesystem>
#include <fstream>
#include <iostream>

#include <nlohmann/json.hpp>
#include <rapidcheck.h>

#include <bsp/runtime/environment.hpp>

#include "property/program.hpp"
#include "runtime/session/session.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "transport/fibers/fiber_transport.hpp"
#include "transport/mpi/mpi_job.hpp"

namespace property {

// NOLINTNEXTLINE(readability-identifier-naming): RapidCheck looks for this name
void showValue(const Program& program, std::ostream& out) {
  out << "scale " << program.scale;
  for (const auto& [is_split, colours, is_reversed, graph, supersteps] : program.phases) {
    out << "\nphase: split " << is_split << ", colours " << colours << ", reversed " << is_reversed
        << ", graph " << graph;
    for (const auto& [requests, ending, root, count, receives, overlaps] : supersteps) {
      for (const Request& request : requests) {
        out << "\n    action " << static_cast<int>(request.action) << " from " << request.source
            << " to " << request.target << ", array " << request.array << ", index "
            << request.index << ", count " << request.count << ", seed " << request.seed;
      }
      out << "\n  ending " << static_cast<int>(ending) << ", root " << root << ", count " << count
          << ", receives " << receives << ", overlaps " << overlaps;
    }
  }
}

namespace {

using namespace bsp::detail;

template <class T = unsigned>
rc::Gen<T> below(int end) {
  return rc::gen::cast<T>(rc::gen::resize(100, rc::gen::inRange(0, end)));
}

template <class T>
rc::Gen<std::vector<T>> up_to(int most, rc::Gen<T> element) {
  return rc::gen::resize(most, rc::gen::container<std::vector<T>>(std::move(element)));
}

rc::Gen<Program> any_program() {
  using namespace rc::gen;
  const auto request = construct<Request>(below<Action>(action_count), below(60), below(60),
                                          below(2), below(16), below(16), below<Word>(1000));
  const auto step = construct<Superstep>(
      up_to(12, request),
      weightedOneOf<Ending>({{1, just(Ending::sync)}, {1, below<Ending>(ending_count)}}), below(60),
      below(12), below<bool>(2), weightedElement<bool>({{2, false}, {1, true}}));
  const auto phase = construct<Phase>(
      weightedElement<bool>({{9, false}, {1, true}}), below(1 << 12), below<bool>(2),
      weightedOneOf<unsigned>({{4, just(0U)}, {1, below(1000)}}), up_to(5, step));
  return construct<Program>(weightedElement<unsigned>({{320, 1}, {60, 9}, {19, 80}, {1, 6000}}),
                            nonEmpty(up_to(3, phase)));
}

/// Follows a ledger as it grows.
class LedgerTail {
 public:
  explicit LedgerTail(std::string path) : path_(std::move(path)) {}
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Of the supersteps since the last call, as in Outcome.
  [[nodiscard]] std::vector<Words> read_h(int p) {
    std::vector<Words> h(p);
    std::ifstream file(path_);
    file.seekg(offset_);
    for (std::string line; std::getline(file, line); offset_ += std::ssize(line) + 1) {
      if (!line.starts_with("{\"step\"")) continue;
      const auto step = nlohmann::json::parse(line);
      for (int rank = 0; rank < p; ++rank) {
        if (!step.contains("group") || std::ranges::count(step["group"], nlohmann::json(rank)) > 0)
          h[rank].push_back(step.at("h"));
      }
    }
    // The writer keeps its place, so what has been read becomes a hole.
    std::filesystem::resize_file(path_, 0);
    return h;
  }

 private:
  std::string path_;
  std::streamoff offset_ = 0;
};

class OverMpi {
 public:
  OverMpi(const std::string& ledger, bool shared_memory, int nodes, const Limits& limits)
      : tail_(ledger), environment_(make_session(ledger, shared_memory, nodes, limits)) {}

  [[nodiscard]] bool agrees(const Program& program) {
    const int p = environment_.available_ranks();
    const Outcome expected = simulate(program, p);
    Words seen;
    environment_.spawn([&](bsp::World& world) { seen = execute(program, world); });
    const bool has_right_h = environment_.rank() != 0 || tail_.read_h(p) == expected.h;
    return has_right_h && seen == expected.transcripts[environment_.rank()];
  }

 private:
  static std::shared_ptr<Session> make_session(const std::string& ledger, bool shared_memory,
                                               int nodes, const Limits& limits) {
    const Communicator all = Communicator::duplicate(MPI_COMM_WORLD);
    Placement placement = locate(all);
    placement.node = all.rank() % nodes;
    placement.limits = limits;
    return std::make_shared<Session>(
        std::make_unique<MpiJob>(all, placement),
        bsp::Options{.ledger = ledger, .shared_memory = shared_memory});
  }

  LedgerTail tail_;
  bsp::Environment environment_;
};

class InProcess {
 public:
  InProcess(const std::string& ledger, int p)
      : tail_(ledger), scheduler_(p, 1, 1 << 20), sessions_(p) {
    const auto shared = std::make_shared<SharedExchange>(p);
    scheduler_.run([&](int rank) {
      sessions_[rank] = std::make_shared<Session>(
          std::make_unique<FiberJob>(scheduler_, shared, rank), bsp::Options{.ledger = ledger});
    });
  }

  [[nodiscard]] bool agrees(const Program& program) {
    const int p = scheduler_.rank_count();
    std::vector<Words> seen(p);
    scheduler_.run([&](int rank) {
      bsp::Environment(sessions_[rank]).spawn([&](bsp::World& world) {
        seen[rank] = execute(program, world);
      });
    });
    const Outcome expected = simulate(program, p);
    return tail_.read_h(p) == expected.h && seen == expected.transcripts;
  }

 private:
  LedgerTail tail_;
  FiberScheduler scheduler_;
  std::vector<std::shared_ptr<Session>> sessions_;
};

bool check() {
  const Communicator all = Communicator::duplicate(MPI_COMM_WORLD);
  if (all.rank() != 0) std::cerr.setstate(std::ios::failbit);
  const test::Scratch scratch;
  OverMpi shared_memory(scratch.path("shared"), true, 1, {});
  OverMpi messages(scratch.path("messages"), false, 1, {});
  OverMpi two_nodes(scratch.path("nodes"), true, 2, test::low_limits);
  // Each process tries another number of fibers. From 9 on they exchange in another way.
  InProcess fibers(scratch.path("fibers"), std::array{1, 9, 4}.at(all.rank() % 3));

  return rc::check("every transport keeps the sync's promises", [&] {
    const Program program = *any_program();
    RC_ASSERT(all.all_agree(shared_memory.agrees(program)));
    RC_ASSERT(all.all_agree(messages.agrees(program)));
    RC_ASSERT(all.all_agree(two_nodes.agrees(program)));
    RC_ASSERT(all.all_agree(fibers.agrees(program)));
  });
}

}  // namespace
}  // namespace property

int main(int argc, char** argv) {
  setenv("RC_PARAMS", "seed=1 max_success=500", 0);
  MPI_Init(&argc, &argv);
  const bool holds = property::check();
  MPI_Finalize();
  return holds ? 0 : 1;
}
