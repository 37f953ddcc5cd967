#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using nlohmann::json;
using test::run;
using testing::ElementsAre;
using testing::HasSubstr;

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '%';
    plain += is_escape
                 ? static_cast<char>(std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16))
                 : text[i];
    i += is_escape ? 2 : 0;
  }
  return plain;
}

class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (run("command -v chromium").status != 0) {
      test::skip_for_lack_of("Chromium");
      return;
    }
  }

  /// What page/checks.js sees of the report on those arguments.
  json open(const std::string& arguments, int width = 1300) {
    const std::string path = scratch.path("report.html");
    const auto written = run(fmt::format("bsp report {} -o {}", arguments, path));
    EXPECT_EQ(written.status, 0) << written;
    const std::string checked =
        scratch.write("checked.html",
                      test::read_file(path) + "<script>" +
                          test::read_file(test::source_file("tests/page/checks.js")) + "</script>");
    const auto browser = run(fmt::format(
        "chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage "
        "--disable-background-networking "
        "--host-resolver-rules='MAP * ~NOTFOUND' --enable-logging=stderr --user-data-dir={} "
        "--window-size={},900 --dump-dom file://{}",
        scratch.path("profile"), width, checked));
    // A request that the page's policy blocks shows on the console.
    EXPECT_THAT(browser.err, testing::Not(HasSubstr(":CONSOLE")));
    const std::size_t start = browser.out.find("SEEN:") + 5;
    json seen = json::parse(
        percent_decoded(browser.out.substr(start, browser.out.find(":END", start) - start)));
    EXPECT_EQ(seen.at("requests"), 0);
    EXPECT_EQ(seen.at("is_hijacked"), false);
    for (const json& view : seen.at("views")) {
      EXPECT_EQ(view.at("overflows"), false) << view.at("title");
      EXPECT_EQ(view.at("has_bad_number"), false) << view.at("title");
    }
    return seen;
  }

  static void expect_numbers(const json& view, const std::string& arguments) {
    const json predicted = json::parse(run("bsp predict --json " + arguments).out);
    EXPECT_EQ(view.at("predicted"), predicted.at("predicted_seconds"));
    EXPECT_GE(view.at("total").size(), 7);
    for (const auto& [key, value] : view.at("total").items())
      EXPECT_EQ(value, predicted.at(key)) << key;
    EXPECT_EQ(view.at("rows").size(), predicted.at("labels").size());
    for (const json& row : predicted.at("labels")) {
      const std::string phase = row.value("phase", "");
      const std::string name = (phase.empty() ? "" : phase + "/") + row.value("label", "");
      for (const auto& [key, value] : view.at("rows").at(name).items())
        EXPECT_EQ(value, row.at(key)) << key;
    }
  }

  std::string rehearse(const std::string& shape, const std::string& ranks) {
    std::string folder = scratch.path(shape);
    EXPECT_EQ(run(fmt::format("bsp rehearse --workers 1 --ranks {} -o {} -- shaped-job {}", ranks,
                              folder, shape))
                  .status,
              0);
    return folder;
  }

  test::Scratch scratch;
};

TEST_F(Page, GivesTheRightVerdictOnEachKindOfProgram) {
  for (const auto& [shape, bound] : {std::pair("balanced", "work"),
                                     {"imbalanced", "imbalance"},
                                     {"bandwidth", "communication"},
                                     {"chatty", "latency"}}) {
    const json seen = open(rehearse(shape, "4") + " --machine ethernet-10g --model classic", 500);
    EXPECT_EQ(seen.at("bound"), bound);
    EXPECT_THAT(seen.at("answer").get<std::string>(),
                HasSubstr("\"main loop\", which ends at shaped_job.cpp:"));
  }
}

TEST_F(Page, HasARooflineAndTheTermsOfEachKernel) {
  const std::string folder = scratch.path("heat");
  ASSERT_EQ(run("bsp rehearse --ranks 4 -o " + folder + " -- bsp-heat --gpu --size 64").status, 0);
  const std::string arguments = folder + "/p4.jsonl -m infiniband-200g --gpu h100";
  const json seen = open(arguments, 500);
  expect_numbers(seen, arguments);
  for (const char* words : {"diffuse", "(pack)", "H2D", "flops for each byte"})
    EXPECT_THAT(seen.at("gpu").get<std::string>(), HasSubstr(words));
}

TEST_F(Page, HasTheNumbersOfPredictForEachRunAndMachineAndItsControlsWork) {
  const std::string folder = rehearse("imbalanced", "2,4,8,16");
  const std::string probed = scratch.path("probed.json");
  const std::string model = scratch.path("model.json");
  const std::string real = scratch.path("real.jsonl");
  ASSERT_EQ(test::run_on(2, "bsp probe --seconds 0.3 -o " + probed).status, 0);
  ASSERT_EQ(test::run_on(2, "BSP_LEDGER=" + real + " shaped-job imbalanced").status, 0);
  ASSERT_EQ(run(fmt::format("bsp fit {} -o {}", folder, model)).status, 0);

  const json seen =
      open(fmt::format("{} {} {} --ranks 64 -m {} -m cray-t3e", folder, real, model, probed));
  const json& views = seen.at("views");
  ASSERT_EQ(views.size(), 12);
  expect_numbers(seen, folder + "/p16.jsonl -m " + probed);
  expect_numbers(views[2], real + " -m " + probed);
  expect_numbers(views[3], real + " -m cray-t3e");
  expect_numbers(views[5], folder + "/p4.jsonl -m cray-t3e");
  expect_numbers(views[10], model + " --ranks 64 -m " + probed);
  EXPECT_THAT(seen.at("marks"), ElementsAre("fitted", "measured", "rehearsed"));
  EXPECT_GT(seen.at("probe_marks"), 10);

  EXPECT_EQ(seen.at("sorted"), json::parse("[[20, 1, 1], [1, 1, 20]]"));
  EXPECT_THAT(seen.at("formula").get<std::string>(),
              testing::StartsWith("main loopT = W/r + g*H + l*S"));
  const double whole = seen.at("lengths")[0];
  const auto near = [&](double share) { return testing::DoubleNear(whole * share, whole * 1e-9); };
  EXPECT_GT(whole, 0);
  EXPECT_THAT(seen.at("lengths").get<std::vector<double>>(),
              ElementsAre(whole, near(0.5), near(0.25), near(0.5), whole));
  EXPECT_THAT(seen.at("timeline_tip").get<std::string>(), HasSubstr("Rank 0, superstep"));
  EXPECT_EQ(seen.at("heat_map_tip"), "From rank 0\nto rank 0\n0 B");
}

TEST_F(Page, OnAFolderAndASizeOpensWithTheAllocationAndPlotsTheLaws) {
  const std::string folder = scratch.path("heat");
  ASSERT_EQ(run("bsp rehearse --ranks 1,4,9,16 --set n=240,480,720,960 -o " + folder +
                " -- bsp-heat --steps 8 --size {n}")
                .status,
            0);
  // The classic model has no part in it that depends on the noise of this machine.
  const std::string question = folder + " -m google-h3 --model classic --set n=2e5 --nodes 1..64";
  const json seen = open(question, 500);
  const json answer = json::parse(run("bsp predict --json " + question).out);
  EXPECT_EQ(answer["rows"][0]["fits_in_memory"], false);
  const auto row = std::ranges::find(answer["rows"], answer["recommended_ranks"],
                                     [](const json& each) { return each["p"]; });
  ASSERT_NE(row, answer["rows"].end());
  EXPECT_EQ(seen["allocation"], (json{{"nodes", row->at("nodes")},
                                      {"time", row->at("predicted_seconds")},
                                      {"hours", row->at("node_hours")},
                                      {"memory", row->at("memory_bytes_per_node")}}));
  EXPECT_THAT(seen["allocation_text"].get<std::string>(),
              testing::AllOf(HasSubstr("n = 200000"), HasSubstr("What was assumed")));
  EXPECT_GE(seen["law_runs"], 4 * 16);
  EXPECT_THAT(seen["law_legend"].get<std::string>(), HasSubstr("n = 720"));
}

TEST_F(Page, KeepsUsersTextAsTextAndMarksAKilledRun) {
  const std::string text = "</script><!--<img src=x onerror=hijacked=1>{{data}}&amp;";
  const std::string ledger = scratch.write(
      "run.jsonl", json{{"format", "bsp-ledger"},
                        {"version", 1},
                        {"p", 2},
                        {"program", "</title></noscript>" + text}}
                           .dump() +
                       "\n" + json{{"label", text}, {"source", text}, {"w", 1}, {"h", 1}}.dump() +
                       "\n{\"step\":7,\"lab");
  const std::string machine = scratch.write("machine.json", json{{"format", "bsp-machine"},
                                                                 {"version", 1},
                                                                 {"name", text},
                                                                 {"source", text},
                                                                 {"p", 2},
                                                                 {"r", 1},
                                                                 {"g", 1},
                                                                 {"l", 1}}
                                                                .dump());
  const json seen = open(ledger + " -m " + machine + " -m ibm-sp2", 500);
  EXPECT_TRUE(seen.at("rows").contains(text));
  EXPECT_THAT(seen.at("title").get<std::string>(), HasSubstr(text));
  EXPECT_THAT(seen.at("answer").get<std::string>(), testing::StartsWith("Partial"));
}

TEST_F(Page, SaysWhatItAggregated) {
  const json seen = open(rehearse("balanced", "256") + " -m infiniband-200g");
  EXPECT_THAT(seen.at("footer").get<std::string>(),
              testing::AllOf(HasSubstr("64 of 256 ranks"), HasSubstr("sums 4 senders")));
  EXPECT_EQ(seen.at("heat_map_tip"), "From ranks 0 to 3\nto ranks 0 to 3\n30.0 KiB");
}

TEST_F(Page, OpensForALedgerWithNoSupersteps) {
  const json seen =
      open(scratch.write("empty.jsonl", R"({"format": "bsp-ledger", "version": 1, "p": 2})"));
  EXPECT_THAT(seen.at("answer").get<std::string>(), HasSubstr("No time to account for"));
}

}  // namespace
