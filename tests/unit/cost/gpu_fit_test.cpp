#include <cmath>
#include <functional>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/core/error.hpp>
#include <bsp/report/report.hpp>

#include "round_figures.hpp"
#include "support/files.hpp"

namespace {

using nlohmann::json;
using testing::HasSubstr;

class GpuFit : public testing::Test {
 protected:
  /// The lines of a run's ledger.
  using Program = std::function<std::vector<json>(int p, double n)>;

  [[nodiscard]] static json kernel(const std::string& name, double items, double flops_each,
                                   double bytes_each, const json& more = json::object()) {
    json operation{{"kernel", name},
                   {"items", {std::llround(items)}},
                   {"flops", items * flops_each},
                   {"bytes", items * bytes_each}};
    operation.update(more);
    return operation;
  }

  /// Ten supersteps, with the operations of each set of ranks.
  [[nodiscard]] static json steps(const std::vector<std::vector<json>>& sets,
                                  const json& more = json::object()) {
    json step{{"label", "step"}, {"count", 10}, {"w", 0}, {"h", 0}};
    for (const std::vector<json>& operations : sets)
      step["gpu"].push_back({{"ranks", 1}, {"operations", operations}});
    step.update(more);
    return step;
  }

  [[nodiscard]] std::string ledger(const Program& program, int p, double n) const {
    std::string text = json{{"format", "bsp-ledger"}, {"version", 1}, {"p", p}}.dump() + "\n" +
                       json{{"record", "parameters"}, {"values", {{"n", n}}}}.dump() + "\n";
    for (const json& line : program(p, n)) text += line.dump() + "\n";
    return scratch.write(fmt::format("p{}-n{}.jsonl", p, n), text);
  }

  /// As it comes back from its file.
  [[nodiscard]] bsp::Model fit(const Program& program) const {
    std::vector<std::string> paths;
    for (const int p : {2, 4, 8, 16}) {
      for (const double n : {32, 64, 128, 256}) paths.push_back(ledger(program, p, n));
    }
    return bsp::Model::load(scratch.write("model.json", bsp::fit_model(paths).to_json()));
  }

  [[nodiscard]] bsp::Prediction predict(const bsp::Model& model, int p, double n) const {
    return bsp::predict(model, machine, p, {{"n", n}}, options);
  }

  /// The model must agree with the ledgers of a run that it has seen, and of a far larger one.
  void expect_agreement(const Program& program, double tolerance = 1e-6) const {
    const bsp::Model model = fit(program);
    EXPECT_THAT(model.warnings, testing::IsEmpty());
    for (const auto& [p, n] : {std::pair(8, 64.0), {64, 16384.0}}) {
      const bsp::Prediction fitted = predict(model, p, n);
      const bsp::Prediction direct = bsp::predict_file(ledger(program, p, n), machine, options);
      EXPECT_NEAR(fitted.known_seconds().value_or(0) / direct.predicted_seconds, 1, tolerance) << n;
      EXPECT_NEAR(fitted.classic_seconds.value_or(0) / direct.classic_seconds.value_or(0), 1,
                  tolerance)
          << n;
    }
  }

  static std::vector<json> stencil(int p, double n) {
    return {steps({{kernel("smooth", n * n / p, 5, 16)}}),
            {{"record", "memory"}, {"rank", 0}, {"peak_bytes", 1e6}, {"data_bytes", 1e6}},
            {{"record", "gpu_memory"}, {"rank", 0}, {"peak_bytes", 16 * n * n / p}}};
  }

  test::Scratch scratch;
  bsp::Machine machine = test::round_cluster();
  bsp::PredictOptions options{.gpu = test::round_card(), .gpus_per_node = 8};
};

TEST_F(GpuFit, EachKernelKeepsItsRooflineAndLosesItsSmallWaves) {
  expect_agreement([](int p, double n) {
    return std::vector{steps({{{{"h2d", 8 * n * n / p}},
                               kernel("stream", n * n / p, 1, 2400),
                               kernel("product", n * n / p, 2 * n, 24),
                               kernel("product", n * n / p, n, 12, {{"element", 4}}),
                               kernel("sweep", n, 1, 8, {{"count", std::llround(n / 8)}}),
                               {{"d2h", 8}}}})};
  });
}

TEST_F(GpuFit, AnAxisThatNeverGrowsKeepsItsTileLoss) {
  expect_agreement([](int p, double n) {
    const json shape{{"items", {3, std::llround(n * n / p)}}, {"tile", {32, 8}}};
    return std::vector{steps({{kernel("components", 3 * n * n / p, 100, 8, shape)}})};
  });
}

TEST_F(GpuFit, AReductionKeepsItsNumberOfBlocks) {
  expect_agreement([](int p, double n) {
    const json shape{{"tile", {std::llround(std::max(32.0, std::ceil(n * n / p / 17)))}},
                     {"threads", 32}};
    return std::vector{steps({{kernel("norm", n * n / p, 2, 8, shape)}})};
  });
}

TEST_F(GpuFit, TheSlowestRankMayBeAnotherAtScale) {
  expect_agreement([](int p, double n) {
    return std::vector{steps({{kernel("boundary", n, 1, 1e5, {{"count", 4}})},
                              {kernel("product", n * n / p, 2 * n, 24)}})};
  });
}

TEST_F(GpuFit, GroupsRunSideBySide) {
  expect_agreement([](int p, double n) {
    std::vector<json> lines;
    for (int first = 0; first < p; first += 2) {
      lines.push_back(steps({{kernel("smooth", n * n / p, 5, first == 0 ? 1600 : 160)}},
                            {{"group", {first, first + 1}}}));
    }
    return lines;
  });
}

TEST_F(GpuFit, TheHostsCallsDoNotGrowWithTheDataButItsWorkDoes) {
  const auto with_host = [](double seconds_of_a_point) {
    return [seconds_of_a_point](int p, double n) {
      std::vector<json> lines = stencil(p, n);
      // The emulated kernels leave the caches colder as they grow.
      const double seconds = 1e-5 + (2e-7 * n / std::sqrt(p)) + (seconds_of_a_point * n * n / p);
      lines[0]["compute"] = seconds;
      lines[0]["gpu"][0]["host"] = seconds;
      return lines;
    };
  };
  const auto host_seconds = [&](double seconds_of_a_point) {
    const bsp::Prediction far = predict(fit(with_host(seconds_of_a_point)), 64, 16384);
    EXPECT_TRUE(far.known_seconds());
    return far.compute_seconds - far.gpu_seconds;
  };
  EXPECT_LT(host_seconds(0), 10 * 50e-6);
  EXPECT_NEAR(host_seconds(1e-7) / (10 * 1e-7 * 16384 * 16384 / 64), 1, 0.2);
}

TEST_F(GpuFit, ALoneRankCopiesNoGhosts) {
  const bsp::Model model = fit([](int p, double n) {
    return std::vector{
        steps({{kernel("smooth", n * n / p, 5, 16), {{"d2h", 8 * n}, {"message", true}}}})};
  });
  const auto copied_bytes = [&](int p) {
    return predict(model, p, 100).gpu.value_or(bsp::GpuPrediction()).d2h_bytes;
  };
  EXPECT_DOUBLE_EQ(copied_bytes(3), 8000);
  EXPECT_EQ(copied_bytes(1), 0);
}

TEST_F(GpuFit, KernelsThatAreNumberedByLevelShareALaw) {
  expect_agreement(
      [](int p, double n) {
        std::vector<json> levels;
        for (int level = 4; (1 << level) <= n; ++level)
          levels.push_back(kernel(fmt::format("level {}", level), std::pow(4.0, level) / p, 5, 16));
        return std::vector{steps({levels})};
      },
      0.02);
}

TEST_F(GpuFit, GhostsAreStagedOrDirectAndOverlap) {
  const Program program = [](int p, double n) {
    return std::vector{steps({{kernel("(pack)", n, 0, 16),
                               {{"d2h", 8 * n}, {"message", true}},
                               kernel("interior", n * n / p, 5, 1, {{"overlapped", true}}),
                               {{"h2d", 8 * n}, {"message", true}}}},
                             {{"collective", "halo"},
                              {"method", "parts"},
                              {"neighbours", true},
                              {"overlap_w", 0},
                              {"h", n},
                              {"partners", 1}})};
  };
  expect_agreement(program);
  options.gpu_transfer = bsp::GpuTransfer::direct;
  expect_agreement(program);
}

TEST_F(GpuFit, TheCardsMemoryDecidesHowManyAreNeeded) {
  const bsp::Model model = fit(stencil);
  std::vector<bsp::Prediction> predictions;
  for (const int p : {8, 16, 32}) predictions.push_back(predict(model, p, 1.1e5));
  const bsp::Scaling scaling = bsp::compare_rank_counts(predictions, 8, false);
  const json answer = json::parse(bsp::report::scaling_json(scaling));
  EXPECT_EQ(answer.at("gpus_needed"), 20);
  EXPECT_EQ(answer.at("rows").at(1).at("fits_in_memory"), false);
  EXPECT_EQ(answer.at("recommended_ranks"), 32);
  EXPECT_EQ(answer.at("gpus_beat_cpus"), true);
  predictions.pop_back();
  EXPECT_THAT(bsp::report::scaling_text(bsp::compare_rank_counts(predictions, 8, false)),
              HasSubstr("none of these fits in the cards' memory"));
}

TEST_F(GpuFit, OneCardIsNotTakenToHoldWhatFillsTwo) {
  const bsp::Model model = bsp::Model::load(scratch.write("typed.json", R"({
    "format": "bsp-model", "version": 2, "ranges": {"p": [2, 16], "n": [1, 1e9]},
    "device_memory": "p >= 4 ? 16*n/p + 100 : 8*n",
    "phases": [{"S": "1", "gpu": [{"count": "1", "bytes": "n/p"}]}]})"));
  const json answer = json::parse(bsp::report::prediction_json(predict(model, 1, 1e9)));
  EXPECT_EQ(answer.at("gpus_needed"), 2);
  EXPECT_EQ(answer.at("fits_in_gpu_memory"), nullptr);
}

TEST_F(GpuFit, AnErraticKernelIsUnknownAndASteadyOneIsNot) {
  const bsp::Model model = fit([](int p, double n) {
    const auto count = 1 + (std::llround((p * 37) + (n * n * 11 / p)) % 97);
    return std::vector{steps(
        {{kernel("erratic", n * n / p, 5, 16, {{"count", count}}), kernel("steady", n, 1, 8)}})};
  });
  const json answer = json::parse(bsp::report::prediction_json(predict(model, 64, 1e5)));
  for (const char* key : {"predicted_seconds", "gpu_seconds", "kernel_flops", "gpus_beat_cpus"})
    EXPECT_EQ(answer.at(key), nullptr) << key;
  EXPECT_EQ(answer.at("kernels").at(1).at("kernel_flops"), 1e6);
  EXPECT_TRUE(answer.contains("next_rehearsal"));
}

TEST_F(GpuFit, ATypedModelHasKernelsAndItsMistakesAreNamed) {
  const auto load = [&](const std::string& operation) {
    return bsp::Model::load(scratch.write(
        "typed.json", R"({"format": "bsp-model", "version": 2, "phases": [{"S": "100", "gpu": [)" +
                          operation + "]}]}"));
  };
  const bsp::Model model = load(R"({"kernel": "axpy", "count": "S", "bytes": "24*count*n/p"})");
  EXPECT_DOUBLE_EQ(predict(model, 4, 1e9).predicted_seconds, 100 * (5e-6 + 0.06));
  for (const auto& [operation, key] : {std::pair(R"({"bytes": "n"})", "count"),
                                       {R"({"count": "1", "kind": "copy"})", "kind"},
                                       {R"({"count": "1", "threads": 0})", "threads"}}) {
    const std::string text = operation;
    EXPECT_THAT([&] { load(text); }, testing::ThrowsMessage<bsp::FileError>(HasSubstr(key)));
  }
}

TEST_F(GpuFit, RunsWithAndWithoutAGpuAreNotMixed) {
  const Program program = [](int p, double n) {
    return p == 4 ? std::vector{steps({})} : stencil(p, n);
  };
  EXPECT_THAT([&] { std::ignore = fit(program); },
              testing::ThrowsMessage<bsp::FileError>(HasSubstr("has no GPU work")));
}

}  // namespace
