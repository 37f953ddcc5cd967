#include <numeric>
#include <random>

#include "gpu/algorithm_kernels.hpp"
#include "gpu/fixture.hpp"

namespace {

using namespace test;
using bsp::World;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Algorithm = OnDevice;

constexpr std::array<std::size_t, 5> lengths{0, 1, 33, 1000, 20'001};

/// Whole numbers from -50 to 50.
std::vector<double> random_values(std::size_t count) {
  std::mt19937 random(count);
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(random() % 101) - 50;
  return values;
}

std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

template <class T>
gpu::Array<T> array_of(gpu::Device& device, const std::vector<T>& values) {
  auto array = gpu::Array<T>::local(device, values.size());
  std::ranges::copy(values, array.host_overwrite().begin());
  return array;
}

TEST_ON_RANKS(Algorithm, ScansByAnyOperationAndInPlace) {
  with_device([](World&, gpu::Device& device) {
    for (const std::size_t count : lengths) {
      std::vector<double> expected = random_values(count);
      const Values in = array_of(device, expected);
      Values out = Values::local(device, count);
      running_largest(device, gpu::read(in), gpu::overwrite(out));
      for (std::size_t i = 1; i < count; ++i) expected[i] = std::max(expected[i - 1], expected[i]);
      EXPECT_EQ(to_vector(out.host_read()), expected);

      Keys sums = array_of(device, numbers_below(count));
      sum_before(device, sums);
      for (std::size_t i = 0; const std::size_t sum : sums.host_read()) {
        EXPECT_EQ(sum, 5 + (i * (i - 1) / 2));
        ++i;
      }
    }
  });
}

TEST_ON_RANKS(Algorithm, CompactsInOrder) {
  with_device([](World&, gpu::Device& device) {
    for (const std::size_t count : lengths) {
      std::vector<double> expected = random_values(count);
      Values out = Values::local(device, count);
      out.resize(keep_positive(device, array_of(device, expected), out));
      std::erase_if(expected, [](double value) { return value <= 0; });
      EXPECT_EQ(to_vector(out.host_read()), expected);
    }
  });
}

TEST_ON_RANKS(Algorithm, SortsNumbersAndKeepsTheOrderOfEqualKeys) {
  with_device([](World&, gpu::Device& device) {
    for (const std::size_t count : lengths) {
      std::vector<double> expected = random_values(count);
      std::vector<std::size_t> places = numbers_below(count);
      Values keys = array_of(device, expected);
      Keys values = array_of(device, places);
      sort_by_magnitude(device, keys, values);
      std::ranges::stable_sort(places, {}, [&](std::size_t i) { return std::abs(expected[i]); });
      EXPECT_EQ(to_vector(values.host_read()), places);
      sort_rising(device, keys);
      std::ranges::sort(expected);
      EXPECT_EQ(to_vector(keys.host_read()), expected);
    }
  });
}

TEST_ON_RANKS(Algorithm, SortsIntoBinsAndFindsTheirStarts) {
  with_device([](World&, gpu::Device& device) {
    Keys keys = array_of<std::size_t>(device, {4, 0, 4, 2, 0, 4});
    Keys values = array_of(device, numbers_below(6));
    Keys starts = Keys::local(device, 6);
    sort_into_bins(device, keys, values, starts);
    EXPECT_THAT(to_vector(values.host_read()), ElementsAre(1, 4, 3, 0, 2, 5));
    EXPECT_THAT(to_vector(starts.host_read()), ElementsAre(0, 2, 2, 3, 3, 6));
  });
}

TEST_ON_RANKS(Algorithm, RefusesRangesThatDifferOrOverlapAndAKeyAboveItsLimit) {
  with_device([](World&, gpu::Device& device) {
    Values values = Values::local(device, 10);
    EXPECT_THROW(running_largest(device, gpu::read(values, 0, 4), gpu::overwrite(values, 5, 5)),
                 bsp::UsageError);
    EXPECT_THROW(running_largest(device, gpu::read(values, 0, 5), gpu::overwrite(values, 1, 5)),
                 bsp::UsageError);
    EXPECT_THROW(std::ignore = keep_positive(device, values, values), bsp::UsageError);
  });
  const auto too_large = [](World& world, gpu::Device& device) {
    if (world.rank() != 0) return;
    Keys keys = array_of<std::size_t>(device, {1, 3});
    Keys values = Keys::local(device, 2);
    Keys starts = Keys::local(device, 4);
    sort_into_bins(device, keys, values, starts);
  };
  EXPECT_THAT(failure_with_device(too_large, emulated),
              HasSubstr("it has the key 3, but its keys were to be below 3"));
}

TEST_ON_RANKS(Algorithm, AndALibrarysCallAreInTheLedger) {
  const bsp::GpuCost counts = counts_of([](World&, gpu::Device& device) {
    Values values = array_of<double>(device, {3, 1, 4});
    running_largest(device, gpu::read(values), gpu::update(values));
    scale_by_thrust(device, values, 2);
    EXPECT_THAT(to_vector(values.host_read()), ElementsAre(6, 6, 8));
  });
  EXPECT_EQ(counts.launches, 2);
  EXPECT_EQ(counts.bytes, 2 * 3 * 8);
  EXPECT_EQ(counts.flops, 3);
}

}  // namespace
