#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <bsp/bsp.hpp>
#include <bsp/cost/prediction.hpp>

#include "support/files.hpp"

namespace test {

/// The fixture of a test that runs on every rank: those of an mpirun job or, with --fibers, fibers
/// of this process. The test fails if it fails on any rank. Define it with TEST_ON_RANKS.
class Parallel : public ::testing::Test {
 protected:
  void TearDown() override;

  static void each_rank(bsp::FunctionRef<void()> body);

  /// A barrier that does not go through the runtime under test.
  static void barrier();
  [[nodiscard]] static int rank();
  [[nodiscard]] static int size();

  /// The number of nodes, real or pretended.
  [[nodiscard]] static int node_count();
  [[nodiscard]] static bool has_low_limits();

  /// Makes an attached Environment, on the transport that the command line chose.
  [[nodiscard]] static bsp::Environment make_environment(const std::string& ledger = "",
                                                         bool check = false);
  static void on_all_ranks(bsp::Block block);

  /// Runs `block`, and returns its ledger on every rank.
  [[nodiscard]] bsp::Ledger recorded(bsp::Block block);
  /// Runs `block`, and returns its error message, which is expected to be the same on every rank.
  [[nodiscard]] static std::string failure_of(bsp::Block block, bool check = false);

  /// Returns this rank's message, where several ranks may find the mistake and each name itself.
  [[nodiscard]] static std::string own_failure_of(bsp::Block block, bool check = false);

  /// A path in a folder that all ranks see, the same on all.
  [[nodiscard]] std::string shared_path(std::string_view name);
  [[nodiscard]] std::string shared_file(std::string_view name, std::string_view contents);

 private:
  Scratch scratch_;
};

/// The fixture of a test that needs MPI. It is skipped with --fibers.
class ParallelOverMpi : public Parallel {
 protected:
  void SetUp() override;
};

/// A test on real inputs. Name its suite RealData..., so that it runs apart and can skip visibly.
class ParallelOnRealData : public Parallel {
 protected:
  void SetUp() override {
    if (!has_real_data()) GTEST_SKIP() << no_real_data;
  }
};

/// Returns one field of every superstep.
template <class Field>
[[nodiscard]] auto column(const bsp::Ledger& ledger, Field field) {
  std::vector<std::remove_cvref_t<decltype(ledger.supersteps[0].*field)>> values;
  values.reserve(ledger.supersteps.size());
  for (const bsp::Superstep& step : ledger.supersteps) values.push_back(step.*field);
  return values;
}

template <class Range>
[[nodiscard]] auto to_vector(const Range& range) {
  return std::vector(range.begin(), range.end());
}

}  // namespace test

/// Like TEST_F, but with --fibers the body is run once on each fiber.
#define TEST_ON_RANKS(fixture, name)                                                     \
  struct fixture##name : fixture {                                                       \
    void run_rank();                                                                     \
  };                                                                                     \
  GTEST_TEST_(fixture, name, fixture##name, ::testing::internal::GetTypeId<fixture>()) { \
    each_rank([this] { run_rank(); });                                                   \
  }                                                                                      \
  void fixture##name::run_rank()
