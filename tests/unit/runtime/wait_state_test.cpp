#include "runtime/channel/wait_state.hpp"

#include <gmock/gmock.h>

namespace {

using namespace bsp::detail;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t world = 1;
constexpr std::uint64_t row = 2;
constexpr std::uint64_t column = 3;

WaitState waits(ExchangeCount exchange, std::vector<ExchangeCount> elsewhere) {
  elsewhere.push_back(exchange);
  return {.exchange = exchange, .progress = std::move(elsewhere)};
}

TEST(Deadlock, TakesInTheCycleAndThoseThatWaitForIt) {
  EXPECT_THAT(deadlocked_ranks({{0, waits({row, 5}, {{column, 2}, {world, 9}})},
                                {1, waits({column, 3}, {{row, 4}, {world, 9}})},
                                {2, waits({world, 10}, {})},
                                {3, waits({4, 1}, {{world, 9}})}}),
              ElementsAre(0, 1, 2));
}

TEST(Deadlock, IsNoneIfARankHasSinceComeToTheOthersExchange) {
  EXPECT_THAT(
      deadlocked_ranks({{0, waits({row, 5}, {{column, 2}})}, {1, waits({column, 3}, {{row, 5}})}}),
      IsEmpty());
}

TEST(Deadlock, IsNoneIfOneRankIsAnExchangeBehind) {
  EXPECT_THAT(deadlocked_ranks({{0, waits({row, 5}, {})}, {1, waits({row, 6}, {})}}), IsEmpty());
}

}  // namespace
