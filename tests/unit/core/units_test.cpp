#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/core/units.hpp>

namespace {

void expect_refusal(double (*parse)(std::string_view), const char* text, const char* cause) {
  EXPECT_THAT([&] { return parse(text); },
              testing::ThrowsMessage<bsp::UsageError>(testing::HasSubstr(cause)));
}

TEST(Units, DecimalsUnderflowToZeroAndNeverOverflow) {
  EXPECT_EQ(bsp::to_decimal("+1.5e3"), 1500);
  EXPECT_EQ(bsp::to_decimal("-1e-99999999999999999999"), 0);
  EXPECT_EQ(bsp::to_decimal("0." + std::string(400, '0') + "1"), 0);
  EXPECT_EQ(bsp::to_decimal("1" + std::string(400, '0') + "e-1"), std::nullopt);
  for (const char* text : {"", "1e9999", "-1e9999", "inf", "nan", "1,5", "1k", "+-1"})
    EXPECT_EQ(bsp::to_decimal(text), std::nullopt) << text;
}

TEST(Units, CountsTakePrefixesButNoUnit) {
  EXPECT_EQ(bsp::to_whole_number("1e6"), 1'000'000);
  EXPECT_EQ(bsp::to_whole_number(" 32 M "), 32'000'000);
  EXPECT_EQ(bsp::to_whole_number("1.001k"), 1001);
  EXPECT_EQ(bsp::to_whole_number("4Ki"), 4096);
  EXPECT_EQ(bsp::to_whole_number("9007199254740993"), 9'007'199'254'740'993);
  for (const char* text : {"", "1.5", "1.0001k", "32MB", "32m", "1i", "1kM", "1,000", "1e30"})
    EXPECT_EQ(bsp::to_whole_number(text), std::nullopt) << text;
}

TEST(Units, SizesAreDecimalOnlyWithAPlainB) {
  EXPECT_EQ(bsp::parse_bytes("1e6"), 1e6);
  EXPECT_EQ(bsp::parse_bytes("32MB"), 32e6);
  for (const char* text : {"32MiB", "32Mi", "32M", "32 m"})
    EXPECT_EQ(bsp::parse_bytes(text), 32 << 20) << text;
  expect_refusal(bsp::parse_bytes, "32 MB/s", "unknown unit");
  expect_refusal(bsp::parse_bytes, "-1", "negative");
  expect_refusal(bsp::parse_bytes, "1e308 TB", "too large");
}

TEST(Units, BandwidthsSayBitsOrBytes) {
  EXPECT_EQ(bsp::parse_bandwidth("12.5 GB/s"), 12.5e9);
  EXPECT_EQ(bsp::parse_bandwidth("100 Gbit/s"), 12.5e9);
  expect_refusal(bsp::parse_bandwidth, "100G", "bits or bytes");
  expect_refusal(bsp::parse_bandwidth, "100 Gb/s", "bits or bytes");
}

TEST(Units, TimesRunFromPicosecondsToHours) {
  EXPECT_EQ(bsp::parse_seconds("1.5h"), 5400);
  EXPECT_EQ(bsp::parse_seconds("10 min"), 600);
  EXPECT_DOUBLE_EQ(bsp::parse_seconds("500ms"), 0.5);
  EXPECT_DOUBLE_EQ(bsp::parse_time("3 flops", 2), 1.5);
  expect_refusal(bsp::parse_seconds, "10m", "unknown unit");
  expect_refusal(bsp::parse_seconds, "3 flops", "unknown unit");
}

}  // namespace
