#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::run_on;
using testing::HasSubstr;

TEST(Applications, EachHasABuiltInInputDeclaresItsWorkAndCanBePriced) {
  const test::Scratch scratch;
  const std::string ledger = scratch.path("run.jsonl");
  for (const char* program : {"bsp-graph pagerank", "bsp-graph bfs", "bsp-graph wcc", "bsp-sort",
                              "bsp-matmul", "bsp-heat", "bsp-heat --dims 3 --steps 2"}) {
    const auto outcome =
        run_on(4, fmt::format("BSP_LEDGER={} {} --size 1e2 --json", ledger, program));
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_GT(json::parse(outcome.out).at("seconds"), 0) << program;
    EXPECT_EQ(json::parse(test::run("bsp show --json " + ledger).out).at("parameters").at("n"), 100)
        << program;
    const json priced =
        json::parse(test::run("bsp predict --json --r 1 --g 1 --l 1 " + ledger).out);
    EXPECT_EQ(priced.at("w_source"), "declared") << program;
    EXPECT_EQ(priced.at("partial"), false) << program;
  }
}

TEST(GraphProgram, WritesVertexValueLinesInOrderOfId) {
  const test::Scratch scratch;
  const std::string edges = scratch.write("e.csv", "from,to\n30,4\n4,100\n7,8\n");
  const auto written = [&](const std::string& algorithm, const std::string& flags) {
    const auto outcome = run_on(
        3, fmt::format("bsp-graph {} {} {} -o {}", algorithm, edges, flags, scratch.path("out")));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return test::read_file(scratch.path("out"));
  };
  EXPECT_EQ(written("wcc", ""), "4 4\n7 7\n8 7\n30 4\n100 4\n");
  EXPECT_EQ(written("bfs", "--undirected --source 100"),
            "4 1\n7 9223372036854775807\n8 9223372036854775807\n30 2\n100 0\n");
  EXPECT_EQ(written("pagerank", "--iterations 0"), "4 0.2\n7 0.2\n8 0.2\n30 0.2\n100 0.2\n");
}

TEST(GraphProgram, ReadsChosenColumnsAndMatrixMarket) {
  const test::Scratch scratch;
  const auto components = [&](const std::string& text, const std::string& flags) {
    const auto outcome =
        run_on(2, fmt::format("bsp-graph wcc --json {} {}", scratch.write("g", text), flags));
    return outcome.status == 0 ? json::parse(outcome.out).at("components").get<int>() : -1;
  };
  EXPECT_EQ(components("day,payer,payee\n7,1,2\n7,3,4\n", "--columns payer,3"), 2);
  EXPECT_EQ(components("%%MatrixMarket matrix coordinate pattern symmetric\n4 4 1\n2 1\n", ""), 3);
  expect_failure(test::run("bsp-graph wcc g --columns 0,1"), 2, "counted from 1");
  expect_failure(test::run("bsp-graph wcc g --columns a"), 2, "not two names or numbers");
}

TEST(Numbers, MeanTheSameInOptionsAndVariables) {
  const auto printed = [](const std::string& command) {
    const auto outcome = test::run(command);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  };
  const json graph =
      json::parse(printed("BSP_RANKS=1e1 BSP_STACK=1MB BSP_TIMEOUT=10min bsp-graph bfs --size 1.1k "
                          "--source 1e3 --json"));
  EXPECT_EQ(graph.at("ranks"), 10);
  EXPECT_EQ(graph.at("vertices"), 1100);
  EXPECT_EQ(graph.at("source"), 1000);
  EXPECT_EQ(
      printed("bsp gpu --gpu a100 --bytes 32M --h2d-bytes 32MB --shared 48K --items 1Mx2"),
      printed("bsp gpu --gpu a100 --bytes 33554432 --h2d-bytes 32e6 --shared 49152 --items 1e6,2"));
  const std::string predict = "bsp predict --cost 'n/p/r + m*g' --r 1G --g 1ns --l 1us ";
  EXPECT_EQ(printed(predict + "--set n=32M --set m=1KiB --ranks 1k"),
            printed(predict + "--set n=32e6 --set m=1024 --ranks 1000"));
  expect_failure(test::run(predict + "--set n=1 --set m=1 --ranks 1,024"), 2,
                 "thousands separator");
  expect_failure(test::run("bsp-sort --size 32MB"), 2, "'32MB' is not a whole number");
}

TEST(GraphProgram, ReportsAMistakeOnce) {
  const test::Scratch scratch;
  expect_failure(run_on(3, "bsp-graph wcc " + scratch.write("e.txt", "1 2\n3 x\n4 y\n")), 1,
                 "e.txt:2: 'x'");
  expect_failure(run_on(3, "bsp-graph wcc " + scratch.write("e.txt", "# nothing\n")), 1,
                 "has no edges");
  expect_failure(run_on(3, "bsp-graph bfs --size 5 --source 5"), 1, "--source 5 is not a vertex");
  expect_failure(run_on(3, "bsp-graph colour --size 5"), 2, "colour not in");
  expect_failure(run_on(3, "bsp-graph bfs"), 2, "give either");
}

TEST(Examples, PrintTheirResults) {
  const test::Scratch scratch;
  EXPECT_THAT(run_on(3, "example-hello").out, HasSubstr("hello from 2 of 3\n"));
  EXPECT_THAT(run_on(3, "example-ring").out,
              HasSubstr("rank 1 has token 1 back, and saw a sum of 3\n"));
  EXPECT_EQ(run_on(3, "example-inner_product").out,
            "the squares of 1 to 100000 add up to 333338333350000\n");
  const auto counted =
      run_on(3, fmt::format("example-word_count {} {} | sort", scratch.write("a", "to be or\nnot"),
                            scratch.write("b", "to be")));
  EXPECT_EQ(counted.out, "be 2\nnot 1\nor 1\nto 2\n");
}

}  // namespace
