#pragma once

#include <functional>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <bsp/report/report.hpp>

#include "support/files.hpp"

// Models are fitted to ledgers of made-up programs, and judged by such a ledger of a far larger
// run.

namespace test {

/// The lines of a ledger after its header and its parameters.
using Program = std::function<std::vector<nlohmann::json>(int p, double n)>;

inline nlohmann::json memory_of(double bytes) {
  return {{"record", "memory"}, {"rank", 0}, {"program_bytes", bytes}};
}

class Extrapolation : public testing::Test {
 protected:
  std::string write_ledger(const Program& program, int p, double n) {
    const nlohmann::json rehearsal{{"pattern", {"./my solver", "--side={m}"}},
                                   {"command", {"./my solver", fmt::format("--side={}", n / 2)}}};
    std::string text =
        nlohmann::json{{"format", "bsp-ledger"},
                       {"version", 1},
                       {"p", p},
                       {"mpi_calls", is_from_mpi_calls},
                       {"rehearsal", rehearsal}}
            .dump() +
        "\n" + nlohmann::json{{"record", "parameters"}, {"values", {{"n", n}}}}.dump() + "\n";
    for (const nlohmann::json& line : program(p, n)) text += line.dump() + "\n";
    return scratch.write(fmt::format("p{}-n{}.jsonl", p, n), text);
  }

  /// The model comes back from its file.
  bsp::Model fit(const Program& program, const std::vector<int>& ranks,
                 const std::vector<double>& sizes = {32, 64, 128, 256}) {
    std::vector<std::string> paths;
    for (const int p : ranks) {
      for (const double n : sizes) paths.push_back(write_ledger(program, p, n));
    }
    const std::string text = bsp::fit_model(paths).to_json();
    bsp::Model model = bsp::Model::load(scratch.write("model.json", text));
    EXPECT_EQ(model.to_json(), text);
    return model;
  }

  void expect_as_its_ledger(const bsp::Model& model, const Program& program, int p, double n,
                            double tolerance) {
    const bsp::Prediction fitted = predict(model, machine, p, {{"n", n}}, options);
    const bsp::Prediction actual = bsp::predict_file(write_ledger(program, p, n), machine, options);
    SCOPED_TRACE(fmt::format("p = {}, n = {}, {} a node", p, n, options.ranks_per_node));
    EXPECT_FALSE(fitted.has_unknown());
    EXPECT_EQ(fitted.supersteps, actual.supersteps);
    for (const auto figure : {&bsp::Cost::w, &bsp::Cost::h, &bsp::Cost::communication_seconds,
                              &bsp::Cost::predicted_seconds})
      EXPECT_NEAR(fitted.*figure, actual.*figure, tolerance * actual.*figure);
    EXPECT_NEAR(fitted.memory_bytes, actual.memory_bytes, tolerance * actual.memory_bytes);
  }

  bsp::Scaling on_nodes(const bsp::Model& model, const std::vector<int>& nodes, double n) {
    std::vector<bsp::Prediction> predictions;
    predictions.reserve(nodes.size());
    for (const int count : nodes)
      predictions.push_back(predict(model, machine, 64 * count, {{"n", n}}));
    return bsp::compare_rank_counts(predictions, 64, false);
  }

  Scratch scratch;
  bool is_from_mpi_calls = false;
  bsp::Machine machine = bsp::Machine::find("infiniband-200g");
  bsp::PredictOptions options{.ranks_per_node = 128};
};

}  // namespace test
