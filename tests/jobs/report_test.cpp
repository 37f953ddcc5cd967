#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::run;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class Reporting : public testing::Test {
 protected:
  std::string ledger(const std::string& name, const std::vector<json>& steps, int p = 4) {
    std::string text = json{{"format", "bsp-ledger"}, {"version", 1}, {"p", p}}.dump() + "\n";
    for (const json& step : steps) text += step.dump() + "\n";
    return scratch.write(name + ".jsonl", text);
  }
  std::string recorded() {
    std::string path = scratch.path("recorded.jsonl");
    EXPECT_EQ(test::run_on(2, "BSP_LEDGER=" + path + " shaped-job imbalanced").status, 0);
    return path;
  }
  std::string exported(const std::string& arguments) {
    const auto outcome = run(fmt::format("bsp export {} -o {}", arguments, output));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return test::read_file(output);
  }

  test::Scratch scratch;
  std::string output = scratch.path("output");
};

TEST_F(Reporting, ShowHasABoundWithOrWithoutAMachine) {
  const std::string path = ledger(
      "a", {{{"label", "x"}, {"source", "a.cpp:3"}, {"w", {9e9, 1e9, 1e9, 1e9}}, {"h", 100}}});
  EXPECT_EQ(json::parse(run("bsp show --json " + path).out).at("bound"), "imbalance");
  const json shown = json::parse(run("bsp show --json --r 1e9 --g 1 --l 1 " + path).out);
  EXPECT_EQ(shown.at("bound"), "communication");
  EXPECT_EQ(shown.at("culprit").at("source"), "a.cpp:3");
  EXPECT_EQ(shown.at("gain_seconds"), 100);
  EXPECT_EQ(json::parse(run("cat " + path + " | bsp show --json /dev/stdin").out).at("W"), 9e9);
  EXPECT_EQ(json::parse(run("bsp show --json " + recorded()).out).at("basis"), "measured");
}

TEST_F(Reporting, ShowFitsEightyColumnsAndColoursOnlyATerminal) {
  const std::string hostile = ledger("a", {{{"label", "\x1b[31m" + std::string(200, 'x')},
                                            {"w", 1.2345e13},
                                            {"h", 98765},
                                            {"count", 12345},
                                            {"seconds", 1e-7},
                                            {"compute", 1e-8}}});
  for (const std::string& path : {recorded(), hostile}) {
    for (const char* flags : {"", " -m ethernet-10g", " -m cray-t3e"}) {
      const std::string text = run("bsp show " + path + flags).out;
      EXPECT_THAT(text, testing::AllOf(HasSubstr("Bound by"), HasSubstr("serialisation"),
                                       Not(HasSubstr("\x1b"))));
      for (const std::string& line : lines_of(text)) EXPECT_LE(line.size(), 80) << line;
    }
  }
  const auto in_terminal = [&](const char* variables) {
    return run(fmt::format("env TERM=xterm {} script -qc 'bsp show {}' /dev/null </dev/null",
                           variables, hostile))
        .out;
  };
  EXPECT_THAT(in_terminal("NO_COLOR="),
              testing::AllOf(HasSubstr("\x1b[1;"), Not(HasSubstr("\x1b[31m"))));
  EXPECT_THAT(in_terminal("NO_COLOR=1"),
              testing::AllOf(HasSubstr("Bound by"), Not(HasSubstr("\x1b"))));
}

TEST_F(Reporting, DiffGatesOnDeclaredCountsAlone) {
  const auto with = [&](const char* name, double w, double h, int count, double seconds) {
    return ledger(name, {{{"label", "x"},
                          {"source", name},
                          {"w", w},
                          {"h", h},
                          {"count", count},
                          {"seconds", seconds}}});
  };
  const std::string gate = "bsp diff --fail-above 5% " + with("base", 100, 0, 10, 1) + " ";
  const auto slower = run(gate + with("slower", 105, 0, 10, 9));
  EXPECT_EQ(slower.status, 0) << slower;
  EXPECT_THAT(slower.out, testing::ContainsRegex("x +10 += +1050 +\\+5% +0 += +90.0 s +\\+800%"));
  EXPECT_EQ(run(gate + with("less", 10, 0, 1, 1)).status, 0);
  expect_failure(run(gate + with("w", 106, 0, 10, 1)), 1, "W grew from 1000 to 1060");
  expect_failure(run(gate + with("h", 100, 1, 10, 1)), 1, "H grew from 0 to 10");
  expect_failure(run(gate + with("s", 50, 0, 11, 1)), 1, "S grew");
  const std::string cut =
      scratch.write("cut.jsonl", test::read_file(with("whole", 1, 0, 1, 1)) + "{\"w\":");
  expect_failure(run(gate + cut), 1, "cannot judge");
  expect_failure(run(fmt::format("bsp diff --fail-above 0.05 {0} {0}", cut)), 2, "such as 5%");
}

TEST_F(Reporting, DiffListsLabelsThatCameAndWent) {
  const json result =
      json::parse(run(fmt::format("bsp diff --json {} {}",
                                  ledger("a", {{{"label", "old"}, {"w", 2}, {"h", 0}}}),
                                  ledger("b", {{{"label", "new"}, {"w", 3}, {"h", 0}}})))
                      .out);
  EXPECT_EQ(result.at("W").at("growth"), 0.5);
  EXPECT_EQ(result.at("labels")[0].at("W").at("after"), 0);
  EXPECT_EQ(result.at("labels")[1].at("W").at("before"), 0);
}

TEST_F(Reporting, CsvQuotesTextAndDisarmsFormulas) {
  const auto lines = lines_of(
      exported("--format csv " +
               ledger("a", {{{"label", "=cmd|\"a,b\"\n"}, {"phase", " @x"}, {"w", 5}, {"h", 2}}})));
  ASSERT_EQ(lines.size(), 2);
  EXPECT_THAT(lines[1], HasSubstr(R"(,4,0,1,"' @x","'=cmd|""a,b""?","","",4,5,5,0,2,)"));
  EXPECT_EQ(test::occurrences(lines[1], ","), test::occurrences(lines[0], ",") + 1);
}

TEST_F(Reporting, ExtraPGetsEachLabelAtEachPoint) {
  const auto lines = lines_of(exported(
      fmt::format("--format extrap {} {}",
                  ledger("a", {{{"label", "x"}, {"phase", "solve/inner"}, {"w", 5}, {"h", 2}}}, 2),
                  ledger("b", {{{"label", "a->b"}, {"w", 7}, {"h", 1}}}, 4))));
  EXPECT_EQ(lines.size(), 2 * 2 * 3);
  EXPECT_THAT(lines,
              testing::IsSupersetOf(
                  {R"({"params":{"p":2},"callpath":"solve->inner->x","metric":"W","value":5})",
                   R"({"params":{"p":4},"callpath":"solve->inner->x","metric":"W","value":0})"}));
}

TEST_F(Reporting, TheTraceHasEverySuperstepAndNoSlicesOverlap) {
  const std::string path = recorded();
  const json trace = json::parse(exported("--format perfetto " + path));
  std::map<int, double> ends;
  int supersteps = 0;
  for (const json& event : trace.at("traceEvents")) {
    if (event.at("ph") != "X") continue;
    EXPECT_GE(event.at("ts").get<double>() + 1e-6, ends[event.at("tid")]);
    ends[event.at("tid")] = event.at("ts").get<double>() + event.at("dur").get<double>();
    supersteps += event.at("args").contains("w") ? 1 : 0;
  }
  EXPECT_EQ(supersteps, 22);
  EXPECT_EQ(ends.size(), 3);
  EXPECT_NEAR(ends[1] / 1e6, json::parse(run("bsp show --json " + path).out).at("measured_seconds"),
              1e-7);
}

TEST_F(Reporting, AFailureLeavesTheOldOutputAndNoInputIsReplaced) {
  const std::string good = ledger("a", {{{"w", 1}, {"h", 1}}});
  const std::string bad = ledger("b", {{{"w", 1}, {"h", 1}}, {{"w", -1}, {"h", 1}}});
  std::ignore = scratch.write("output", "precious");
  for (const char* command :
       {"report", "export --format csv", "export --format perfetto", "export --format extrap"}) {
    expect_failure(run(fmt::format("bsp {} {} {} -o {}", command, good, bad, output)), 1,
                   "b.jsonl:3");
    expect_failure(run(fmt::format("bsp {} -o {} {}", command, good, bad)), 2,
                   "would replace the ledger");
  }
  EXPECT_EQ(test::read_file(output), "precious");
  EXPECT_EQ(run("ls " + scratch.path("")).out, "a.jsonl\nb.jsonl\noutput\n");
}

}  // namespace
