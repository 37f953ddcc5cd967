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
                              "bsp-matmul", "bsp-heat"}) {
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

TEST(Examples, PrintWhatTheTutorialSays) {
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

TEST(Examples, AreShortAndQuotedWholeInTheTutorial) {
  const std::string tutorial = test::read_file(test::source_file("docs/tutorial.md"));
  for (const char* name : {"hello", "ring", "inner_product", "word_count"}) {
    const std::string source =
        test::read_file(test::source_file(fmt::format("apps/examples/{}.cpp", name)));
    EXPECT_THAT(test::occurrences(source, "\n"), testing::AllOf(testing::Gt(0), testing::Lt(60)))
        << name;
    EXPECT_EQ(test::occurrences(tutorial, source), 1) << name;
  }
}

}  // namespace
