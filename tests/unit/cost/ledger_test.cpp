#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/ledger.hpp>

#include "support/files.hpp"

namespace {

using testing::HasSubstr;

constexpr const char* ledger_header = R"({"format": "bsp-ledger", "version": 1, "p": 2})"
                                      "\n";

bsp::Ledger load(const std::string& text) {
  const test::Scratch scratch;
  return bsp::Ledger::load(scratch.write("run.jsonl", text));
}

bsp::Ledger load_lines(const std::string& lines) {
  return load(ledger_header + lines);
}

std::string complaint_about(const std::string& text) {
  try {
    return "none, for p = " + std::to_string(load(text).p);
  } catch (const bsp::FileError& error) {
    return error.what();
  }
}

TEST(Ledger, ListsStandForWAndH) {
  const auto step = load_lines(R"({"step": 0, "w": [10, 30], "sent": [1, 4], "received": [5, 0]})")
                        .supersteps.at(0);
  EXPECT_EQ(step.w, 30);
  EXPECT_EQ(step.w_mean, 20);
  EXPECT_EQ(step.h, 5);
  EXPECT_EQ(step.volume, 5);
}

TEST(Ledger, PassesOverWhatItDoesNotKnow) {
  const auto ledger = load_lines(R"({"step": 0, "w": 1, "h": 2, "colour": {"a": [1]}}
{"record": "weather", "step": 0, "h": "rain"}
{"novelty": true}
)");
  EXPECT_EQ(ledger.supersteps.size(), 1);
  EXPECT_FALSE(ledger.is_partial);
}

TEST(Ledger, MisspeltOrRepeatedKeyIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"w": 1, "h": 2, "Count": 9})", R"("Count" is not a key; write "count")"},
      {R"({"w": 1, "h": 2, "cuont": 9})", R"("cuont" is not a key; write "count")"},
      {R"({"w": 1, "h": 2, "lable": "a"})", R"("lable" is not a key; write "label")"},
      {R"({"w": 1, "h": 2, "w-mean": 1})", R"("w-mean" is not a key; write "w_mean")"},
      {R"({"W": 1, "H": 2})", R"("W" is not a key; write "w")"},
      {R"({"compute": 1})", R"("h" is missing)"},
      {R"({"w": 1, "h": 2, "w": 3})", R"("w" is given twice)"},
      {R"({"w": 1, "h": 2, "w": 3} // remark)", R"("w" is given twice)"},
      {R"({"w": 1, "h": 2, "method": "get"})", R"("method" is 'get'; write "gets")"},
      {R"({"w": 0, "h": 0, "gpu": [{"operations": [{"kernel": "k", "flop": 5}]}]})",
       R"("flop" is not a key; write "flops")"},
      {R"({"Record": "parameters", "values": {}})", R"("Record" is not a key; write "record")"},
      {R"({"record": "paramters", "values": {}})",
       R"("record" is 'paramters'; write "parameters")"},
      {R"({"record": "superstep", "w": 1, "h": 2})", R"("record" is 'superstep'; a superstep has)"},
      {R"({"record": "parameters", "values": {"n": 1, "n": 2}})", R"("n" is given twice)"},
      {R"({"record": "memory", "peakBytes": 1})",
       R"("peakBytes" is not a key; write "peak_bytes")"}};
  for (const auto& [line, cause] : cases)
    EXPECT_THAT(complaint_about(ledger_header + line + "\n"), HasSubstr("run.jsonl:2: " + cause));
  EXPECT_THAT(complaint_about(R"({"format": "bsp-ledger", "version": 1, "p": 2, "node": 2})"),
              HasSubstr(R"(:1: "node" is not a key; write "nodes")"));
}

TEST(Ledger, RemarksAndKeysOfALaterVersionAreNoMisspellings) {
  EXPECT_EQ(load(R"({"format": "bsp-ledger", "version": 1, "p": 2, "notes": "typed"}
{"w": 1, "h": 2, "cost": 3, "computer": "mine", "_count": 4, "g": 5}
)")
                .supersteps.at(0)
                .count,
            1);
  EXPECT_EQ(load(R"({"format": "bsp-ledger", "version": 1, "p": 2, "recorder": "bsp 99.0"}
{"w": 1, "h": 2, "counts": [1, 2]}
{"record": "rate"}
)")
                .supersteps.size(),
            1);
}

TEST(Ledger, NumberTooSmallForADoubleIsZero) {
  EXPECT_EQ(load_lines("{\"w\": 1e-9999, \"h\": 2}\n").supersteps.at(0).w, 0);
}

TEST(Ledger, ReadsFilesAsEditorsSaveThem) {
  const auto ledger = load(
      "\xEF\xBB\xBF{\"format\": \"bsp-ledger\", \"version\": 1, \"p\": 2}\r\n\r\n"
      "# a remark\r\n{\"w\": 1e3, \"h\": 2, \"count\": 1e2} // another\r\n{\"w\": 1, \"h\": 0}");
  ASSERT_EQ(ledger.supersteps.size(), 2);
  EXPECT_EQ(ledger.supersteps[0].count, 100);
  EXPECT_EQ(ledger.supersteps[1].step, 100);
}

TEST(Ledger, CutAnywhereInItsLastLineIsPartial) {
  const std::string line = R"({"step":1,"label":"a b","w":12,"h":3,"compute":[15e-9,1e-9]})";
  for (std::size_t length = 1; length < line.size(); ++length) {
    const auto ledger = load_lines("{\"w\": 1, \"h\": 1}\n" + line.substr(0, length));
    EXPECT_TRUE(ledger.is_partial) << length;
    EXPECT_EQ(ledger.supersteps.size(), 1);
  }
}

TEST(Ledger, BadLineIsNamedWithFileLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"step": 1, "w": 1, "h": })", "not valid JSON"},
      {R"([1, 2])", "expected a JSON object"},
      {R"({"step": 1, "w": -1, "h": 0})", R"("w" must not be negative)"},
      {R"({"step": 1, "w": "many", "h": 0})", R"("w" must be a number)"},
      {R"({"step": 1, "w": 1})", R"("h" is missing)"},
      {R"({"step": 1, "h": 1})", R"("w" is missing)"},
      {R"({"step": 1, "w": [1, 2, 3], "h": 0})", R"("w" must be a list of 2, but is a list of 3)"},
      {R"({"step": 1, "w": 1, "h": 9, "sent": [1, 1], "received": [1, 1]})", R"("h" is 9, but)"},
      {R"({"step": 1, "w": 1, "h": 0, "count": 0})", R"("count" must be a whole number)"},
      {R"({"step": 1, "w": 1, "h": 0, "group": [1, 1]})",
       R"("group" must list at least one rank, and none twice)"},
      {R"({"step": 1, "w": 1, "h": 0, "group": [2]})",
       R"("group" must be a whole number from 0 to 1)"},
      {R"({"step": 0, "w": 1, "h": 0})", R"("step" is 0, but follows step 0)"},
      {R"({"record": "end", "supersteps": 2})", R"("supersteps" is 2, but the lines above hold 1)"},
      {R"({"format": "bsp-ledger", "version": 1, "p": 2})", R"("format" starts a second ledger)"}};
  const std::string start = std::string(ledger_header) + R"({"step": 0, "w": 1, "h": 1})"
                                                         "\n";
  for (const auto& [line, cause] : cases) {
    EXPECT_THAT(complaint_about(start + line + "\n"), HasSubstr("run.jsonl:3: " + cause));
  }
}

TEST(Ledger, BadHeaderIsNamed) {
  EXPECT_THAT(complaint_about(""), HasSubstr("empty"));
  EXPECT_THAT(complaint_about(R"({"step": 0, "w": 1, "h": 1})"),
              HasSubstr(":1: \"format\" is missing"));
  EXPECT_THAT(complaint_about(R"({"format": "bsp-ledger", "version": 2, "p": 1})"),
              HasSubstr("reads only up to 1"));
  EXPECT_THAT(complaint_about(R"({"format": "bsp-ledger", "version": 1, "p": 0})"),
              HasSubstr("\"p\" must be a whole number"));
}

}  // namespace
