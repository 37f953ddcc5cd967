#include "made_up_programs.hpp"

namespace {

using nlohmann::json;
using MemoryPrediction = test::Extrapolation;

/// Rank 1 holds a whole matrix and makes it alone, and each other rank holds its own rows.
std::vector<json> dealing_program(int p, double n) {
  std::vector<json> lines{{{"label", "deal"}, {"h", n * n}, {"compute", 1e-9 * n * n}}};
  for (int rank = 0; rank < p; ++rank) {
    // As two blocks leave them.
    for (const double share : {1.0, 0.5})
      lines.push_back({{"record", "memory"},
                       {"rank", rank},
                       {"program_bytes", share * 8 * n * n / (rank == 1 ? 1 : p)}});
  }
  return lines;
}

TEST_F(MemoryPrediction, OfANodeCountsAFullRankOnce) {
  const auto on_a_node = [](double n) { return 8 * n * n * (1 + (63.0 / 128)); };
  EXPECT_DOUBLE_EQ(
      bsp::predict_file(write_ledger(dealing_program, 128, 1024), machine).memory_of(64).value,
      on_a_node(1024));

  const bsp::Model model = fit(dealing_program, {4, 8, 16, 32});
  EXPECT_FALSE(model.is_weak_scaling);
  const bsp::ScalingRow row = on_nodes(model, {2}, 65536).rows[0];
  EXPECT_NEAR(row.node_memory.known().value_or(0) / on_a_node(65536), 1, 1e-6);
  EXPECT_EQ(row.memory_fit, bsp::MemoryFit::fits);
}

TEST_F(MemoryPrediction, OfRanksThatALedgerDoesNotTellApartIsTheFullests) {
  const test::Program program = [](int, double) {
    return std::vector<json>{{{"w", 0}, {"h", 0}}, test::memory_of(1e6)};
  };
  EXPECT_DOUBLE_EQ(bsp::predict_file(write_ledger(program, 128, 1), machine).memory_of(64).value,
                   64e6);
}

TEST_F(MemoryPrediction, AllowsForBuffersThatComeAndGo) {
  const test::Program program = [](int p, double n) {
    json memory = test::memory_of(24 * n * n / p);
    memory["runtime_bytes"] = n / p > 100 ? 40 : std::min(8 * n * n / p, 1e6);
    return std::vector<json>{{{"w", n}, {"h", 0}}, memory};
  };
  const bsp::Model model = fit(program, {4, 8, 16, 32}, {512, 1024, 1536, 2048});
  EXPECT_GE(predict(model, machine, 512, {{"n", 6144}}).rank_memory().interval.high,
            (24 * 6144 * 12) + 1e6);
}

/// An MPI program passes over its block n times, at 40 GB/s. Only a long pass is sampled.
test::Program sampled_from(double least_bytes) {
  return [least_bytes](int p, double n) {
    const double bytes = 8 * n * n / p;
    return std::vector<json>{
        {{"label", "pass"},
         {"count", static_cast<int>(n)},
         {"h", 0},
         {"compute", bytes / 4e10},
         {"bytes", bytes < least_bytes ? 0 : bytes}},
        {{"record", "rates"}, {"processor", "laptop"}, {"r", 1e10}, {"bandwidth", {{1e6, 4e10}}}},
        {{"record", "memory"},
         {"rank", 0},
         {"data_bytes", 9e5 + bytes},
         {"working_set_bytes", 9e5}}};
  };
}

TEST_F(MemoryPrediction, TakesTheTrafficOfAnMpiProgramFromTheRunsThatSampledIt) {
  is_from_mpi_calls = true;
  const auto far_out = [&](double least_bytes) {
    const bsp::Model model = fit(sampled_from(least_bytes), {4, 9, 16, 36}, {240, 480, 720, 960});
    return predict(model, machine, 64, {{"n", 1e5}});
  };
  const double seconds = far_out(0).predicted_seconds;
  EXPECT_NEAR(seconds / (1e5 * 8e10 / 64 / 5e9), 1, 0.1);
  EXPECT_NEAR(far_out(1e6).known_seconds().value_or(0) / seconds, 1, 0.01);
  const bsp::Estimate unsampled = far_out(HUGE_VAL).figures().seconds;
  EXPECT_LT(unsampled.value, seconds / 2);
  EXPECT_GE(unsampled.interval.high, 0.99 * seconds);
}

}  // namespace
