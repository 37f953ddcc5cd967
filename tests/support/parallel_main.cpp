#include <deque>
#include <fstream>

#include <mpi.h>

#include <bsp/interop/mpi.hpp>

#include "runtime/session/session.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "transport/fibers/fiber_transport.hpp"
#include "transport/mpi/mpi_job.hpp"

namespace test {
namespace {

struct Layout {
  bool shared_memory = true;
  /// Pretends that the ranks are placed round-robin on this many nodes.
  int nodes = 1;

  bool low_limits = false;
  /// If above zero, the ranks are fibers and MPI is never started.
  int fibers = 0;
  int workers = 1;
};

Layout layout;

/// The ranks of the running test, where they are fibers.
struct Fibers {
  Fibers() {
    const auto shared = std::make_shared<bsp::detail::SharedExchange>(layout.fibers);
    for (int rank = 0; rank < layout.fibers; ++rank)
      aside.emplace_back(scheduler, rank, shared, rank);
  }

  /// The calling fiber's rank, found from the address of its stack.
  [[nodiscard]] int rank() const {
    return scheduler.rank_with_stack_at(__builtin_frame_address(0));
  }

  bsp::detail::FiberScheduler scheduler{layout.fibers, layout.workers, std::size_t{8} << 20};
  std::deque<bsp::detail::FiberTransport> aside;
  std::shared_ptr<bsp::detail::SharedExchange> next_shared;
};

Fibers* fibers = nullptr;

std::string text_of_rank_0(std::string text) {
  if (fibers != nullptr) {
    const int rank = fibers->rank();
    const auto shares =
        fibers->aside[rank]
            .exchange({.share = bsp::detail::text_bytes(text).first(rank == 0 ? text.size() : 0)})
            .shares;
    return shares.empty() ? "" : std::string(bsp::detail::as_text(shares[0].bytes));
  }
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD);
  return text;
}

/// Ranks other than 0 print their failures and nothing else.
class FailurePrinter : public ::testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << rank_ << ": " << result << "\n";
  }

 private:
  int rank_;
};

}  // namespace

void Parallel::each_rank(bsp::FunctionRef<void()> body) {
  if (layout.fibers == 0) {
    body();
    return;
  }
  Fibers ranks;
  fibers = &ranks;
  ranks.scheduler.run([&](int) { EXPECT_NO_THROW(body()); });
  fibers = nullptr;
}

void Parallel::barrier() {
  if (fibers != nullptr) {
    fibers->aside[rank()].exchange({});
  } else {
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

void ParallelOverMpi::SetUp() {
  if (layout.fibers > 0) GTEST_SKIP() << "needs MPI";
}

void Parallel::TearDown() {
  if (layout.fibers > 0) return;
  int failures = HasFailure() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank() == 0 && failures > 0) ADD_FAILURE() << "failed on " << failures << " of the ranks";
}

int Parallel::rank() {
  if (fibers != nullptr) return fibers->rank();
  int value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &value);
  return value;
}

int Parallel::size() {
  if (layout.fibers > 0) return layout.fibers;
  int value = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &value);
  return value;
}

int Parallel::node_count() {
  if (!layout.shared_memory) return size();
  if (layout.nodes > 1) return std::min(layout.nodes, size());
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int place = 0;
  MPI_Comm_rank(node, &place);
  MPI_Comm_free(&node);
  int count = place == 0 ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return count;
}

bool Parallel::has_low_limits() {
  return layout.low_limits;
}

bsp::Environment Parallel::make_environment(const std::string& ledger, bool check) {
  const bsp::Options options{
      .ledger = ledger, .shared_memory = layout.shared_memory, .check = check};
  using namespace bsp::detail;
  if (fibers != nullptr) {
    if (rank() == 0) fibers->next_shared = std::make_shared<SharedExchange>(size());
    barrier();
    return bsp::Environment(std::make_shared<Session>(
        std::make_unique<FiberJob>(fibers->scheduler, fibers->next_shared, rank()), options));
  }
  if (layout.nodes == 1 && !layout.low_limits) return bsp::attach(MPI_COMM_WORLD, options);

  const Communicator communicator = Communicator::duplicate(MPI_COMM_WORLD);
  Placement placement = locate(communicator);
  placement.node = rank() % layout.nodes;
  if (layout.low_limits) placement.limits = low_limits;
  return bsp::Environment(
      std::make_shared<Session>(std::make_unique<MpiJob>(communicator, placement), options));
}

void Parallel::on_all_ranks(bsp::Block block) {
  make_environment().spawn(block);
}

bsp::Ledger Parallel::recorded(bsp::Block block) {
  const std::string path = shared_path("run.jsonl");
  make_environment(path).spawn(block);
  bsp::Ledger ledger = bsp::Ledger::load(path);
  barrier();
  if (rank() == 0) std::remove(path.c_str());
  return ledger;
}

std::string Parallel::failure_of(bsp::Block block, bool check) {
  std::string message = own_failure_of(block, check);
  EXPECT_EQ(message, text_of_rank_0(message));
  return message;
}

std::string Parallel::own_failure_of(bsp::Block block, bool check) {
  try {
    make_environment("", check).spawn(block);
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no failure";
}

std::string Parallel::shared_path(std::string_view name) {
  return text_of_rank_0(scratch_.path(name));
}

std::string Parallel::shared_file(std::string_view name, std::string_view contents) {
  barrier();
  return text_of_rank_0(rank() == 0 ? scratch_.write(name, contents) : "");
}

}  // namespace test

int main(int argc, char** argv) {
  ::testing::InitGoogleMock(&argc, argv);
  for (const std::string argument : std::span(argv, argc).subspan(1)) {
    const auto number = [&] { return std::stoi(argument.substr(argument.find('=') + 1)); };
    if (argument == "--messages") {
      test::layout.shared_memory = false;
    } else if (argument == "--low-limits") {
      test::layout.low_limits = true;
    } else if (argument.starts_with("--nodes=")) {
      test::layout.nodes = number();
    } else if (argument.starts_with("--fibers=")) {
      test::layout.fibers = number();
    } else if (argument.starts_with("--workers=")) {
      test::layout.workers = number();
    } else {
      std::cerr << "unknown argument " << argument << "\n";
      return 2;
    }
  }
  if (test::layout.fibers > 0) return RUN_ALL_TESTS();

  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) {
    auto& listeners = ::testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new test::FailurePrinter(rank));
  }
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
