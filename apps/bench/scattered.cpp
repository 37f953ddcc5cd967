#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"
#include "bench/harness/race.hpp"

// Supersteps of many short requests, from each rank to the next. The baseline packs a put as a
// record of 12 bytes.
//
// bsp's single puts and gets keep their cursor in memory, where the baseline's loop has it in a
// register; that shows when the cores share a die. At 256 puts most of the time goes on moving 48
// cache lines between the cores, which MPI pays for too. Writing puts straight into shared memory
// is slower, since each then waits for its line.

namespace apps::bench {
namespace {

using Indices = std::span<const std::uint32_t>;
using Values = std::span<const double>;

constexpr std::size_t many = 65536;

/// A rank's requests: one for each element of the next rank's array, in random order.
struct Scatter {
  Scatter(int rank, std::size_t count) : indices(count), values(count) {
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::shuffle(indices, std::mt19937(rank));
    std::iota(values.begin(), values.end(), 0.5 + (1e6 * rank));
  }

  [[nodiscard]] bool has_landed_in(Values array) const {
    return std::ranges::equal(indices, values, {}, [&](std::uint32_t at) { return array[at]; });
  }

  std::vector<std::uint32_t> indices;
  std::vector<double> values;
};

using Put = void (*)(bsp::Array<double>&, int, Indices, Values);
using Get = void (*)(bsp::Array<double>&, int, Indices, std::span<double>);

void put_each(bsp::Array<double>& array, int target, Indices indices, Values values) {
  for (std::size_t i = 0; i < indices.size(); ++i) array.put(target, indices[i], values[i]);
}

void put_indexed(bsp::Array<double>& array, int target, Indices indices, Values values) {
  array.put_indexed(target, indices, values);
}

void get_each(bsp::Array<double>& array, int owner, Indices indices, std::span<double> into) {
  for (std::size_t i = 0; i < indices.size(); ++i) array.get(owner, indices[i], into[i]);
}

void get_indexed(bsp::Array<double>& array, int owner, Indices indices, std::span<double> into) {
  array.get_indexed(owner, indices, into);
}

constexpr std::size_t record_bytes = sizeof(std::uint32_t) + sizeof(double);

[[gnu::noinline]] void pack_records(Indices indices, Values values, std::byte* to) {
  for (std::size_t i = 0; i < indices.size(); ++i, to += record_bytes) {
    std::memcpy(to, &indices[i], sizeof(std::uint32_t));
    std::memcpy(to + sizeof(std::uint32_t), &values[i], sizeof(double));
  }
}

[[gnu::noinline]] void unpack_records(std::span<const std::byte> records, double* array) {
  const std::byte* const end = records.data() + records.size();
  for (const std::byte* from = records.data(); from != end; from += record_bytes) {
    std::uint32_t index = 0;
    std::memcpy(&index, from, sizeof index);
    std::memcpy(&array[index], from + sizeof index, sizeof(double));
  }
}

auto puts(std::size_t count, Put put) {
  return [count, put](bsp::World& world, const Plan& plan) {
    const Scatter own(world.rank(), count);
    const Scatter expected(world.prev_rank(), count);
    const int target = world.next_rank();
    Race race(world, plan);
    race.expect([&](Values array) { return expected.has_landed_in(array); });

    bsp::Array<double> array(world, count);
    race.ours(array.span(), [&] {
      put(array, target, own.indices, own.values);
      world.sync();
    });
    std::vector<double> mpi_array(count);
    std::vector<std::byte> outgoing(count * record_bytes);
    std::vector<std::byte> incoming(outgoing.size());
    race.two_sided(mpi_array, [&](auto& messenger) {
      pack_records(own.indices, own.values, outgoing.data());
      unpack_records(messenger.shift({target, outgoing}, incoming).bytes, mpi_array.data());
    });
    if (const Window* window = race.window(count)) {
      race.one_sided(window->memory(), [&, window] {
        for (std::size_t i = 0; i < count; ++i)
          window->put(target, own.indices[i], {&own.values[i], 1});
      });
    }
    return race.run();
  };
}

/// Implements gets with two-sided messages: the counts and the indices are sent, and the values
/// come back.
class Fetcher {
 public:
  explicit Fetcher(std::size_t count)
      : wanted_(count), places_(count), asked_(count), served_(count), replies_(count) {}

  /// The counterpart of get_indexed: the indices are sent and the results received without copies.
  void fetch_list(Messenger& messenger, int owner, Indices indices, std::span<double> into,
                  Values array) {
    const Room asked =
        messenger.shift({owner, std::as_bytes(indices)}, std::as_writable_bytes(std::span(asked_)));
    const std::size_t count = asked.bytes.size() / sizeof(std::uint32_t);
    for (std::size_t i = 0; i < count; ++i) served_[i] = array[asked_[i]];
    const SendBuffer reply{asked.rank, std::as_bytes(std::span(served_).first(count))};
    const Room room{owner, std::as_writable_bytes(into)};
    messenger.transfer({&reply, 1}, {&room, 1});
  }

  /// The counterpart of single gets, each of which has its own destination that must be recorded.
  void fetch_each(Messenger& messenger, int owner, Indices indices, std::span<double> into,
                  Values array) {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      wanted_[i] = indices[i];
      places_[i] = &into[i];
    }
    fetch_list(messenger, owner, wanted_, replies_, array);
    for (std::size_t i = 0; i < indices.size(); ++i) *places_[i] = replies_[i];
  }

 private:
  std::vector<std::uint32_t> wanted_;
  std::vector<double*> places_;
  std::vector<std::uint32_t> asked_;
  std::vector<double> served_;
  std::vector<double> replies_;
};

auto gets(Get get, decltype(&Fetcher::fetch_list) fetch) {
  return [get, fetch](bsp::World& world, const Plan& plan) {
    const int owner = world.next_rank();
    const Scatter own(world.rank(), many);
    const Scatter owners(owner, many);
    std::vector<double> into(many);
    Race race(world, plan);
    race.expect([&](Values got) {
      return std::ranges::equal(own.indices, got, {},
                                [&](std::uint32_t at) { return owners.values[at]; });
    });

    bsp::Array<double> array(world, many);
    std::ranges::copy(own.values, array.begin());
    race.ours(into, [&] {
      get(array, owner, own.indices, into);
      world.sync();
    });
    Fetcher fetcher(many);
    race.two_sided(into, [&](auto& messenger) {
      (fetcher.*fetch)(messenger, owner, own.indices, into, own.values);
    });
    if (const Window* window = race.window(many)) {
      std::ranges::copy(own.values, window->memory().begin());
      window->fence();
      race.one_sided(into, [&, window] {
        for (std::size_t i = 0; i < many; ++i) window->get(owner, own.indices[i], into[i]);
      });
    }
    return race.run();
  };
}

struct Message {
  std::uint64_t key;
  double value;
};

[[gnu::noinline]] double read_all(std::span<const Message> messages) {
  std::uint64_t digest = 0;
  for (const auto& [key, value] : messages) digest += key ^ std::bit_cast<std::uint64_t>(value);
  return static_cast<double>(digest >> 11);
}

[[gnu::noinline]] void write_all(Indices keys, Values values, Message* to) {
  for (std::size_t i = 0; i < keys.size(); ++i) to[i] = {keys[i], values[i]};
}

void send_all(Indices keys, Values values, bsp::Queue<Message>& queue, int target) {
  for (std::size_t i = 0; i < keys.size(); ++i) queue.send(target, {keys[i], values[i]});
}

Comparison messages(bsp::World& world, const Plan& plan) {
  const Scatter own(world.rank(), many);
  const Scatter senders(world.prev_rank(), many);
  const int target = world.next_rank();
  std::vector<Message> outgoing(many);
  std::vector<Message> incoming(many);
  write_all(senders.indices, senders.values, incoming.data());
  double digest = 0;
  Race race(world, plan);
  race.expect([expected = read_all(incoming)](Values found) { return found[0] == expected; });

  bsp::Queue<Message> queue(world);
  race.ours({&digest, 1}, [&] {
    send_all(own.indices, own.values, queue, target);
    world.sync();
    digest = read_all(queue.receive());
  });
  race.two_sided({&digest, 1}, [&](auto& messenger) {
    write_all(own.indices, own.values, outgoing.data());
    const Room room = messenger.shift({target, std::as_bytes(std::span(outgoing))},
                                      std::as_writable_bytes(std::span(incoming)));
    digest = read_all(std::span(incoming).first(room.bytes.size() / sizeof(Message)));
  });
  std::ranges::fill(incoming, Message{});
  return race.run();
}

void put_in_turn(bsp::Array<double>& even, bsp::Array<double>& odd, int target, Indices indices,
                 Values values) {
  for (std::size_t i = 0; i + 1 < indices.size(); i += 2) {
    even.put(target, indices[i] / 2, values[i]);
    odd.put(target, indices[i + 1] / 2, values[i + 1]);
  }
}

/// Each of the two arrays has half the length, so that both variants write to the same amount of
/// memory.
Comparison alternating_puts(bsp::World& world, const Plan& plan) {
  const Scatter own(world.rank(), many);
  const int target = world.next_rank();
  bsp::Array<double> whole(world, many);
  std::array halves{bsp::Array<double>(world, many / 2), bsp::Array<double>(world, many / 2)};
  const Comparison comparison =
      compare(plan, {repeating([&] {
                       put_in_turn(halves[0], halves[1], target, own.indices, own.values);
                       world.sync();
                     }),
                     repeating([&] {
                       put_each(whole, target, own.indices, own.values);
                       world.sync();
                     })});

  const Scatter expected(world.prev_rank(), many);
  std::array expected_halves{std::vector<double>(many / 2), std::vector<double>(many / 2)};
  for (std::size_t i = 0; i < many; ++i)
    expected_halves[i % 2][expected.indices[i] / 2] = expected.values[i];
  require_correct(expected.has_landed_in(whole.span()) &&
                      std::ranges::equal(halves, expected_halves, std::ranges::equal),
                  "alternating puts");
  return comparison;
}

}  // namespace

std::vector<Case> scattered_cases() {
  return {{"1 word", {.node = 0.3, .two_hosts = 0.8}, puts(1, put_each)},
          {"256 scattered puts", {.node = 0.6, .two_hosts = 0.8}, puts(256, put_each)},
          {"65,536 scattered puts", {.node = 1.15}, puts(many, put_each)},
          {"65,536 in one put_indexed", {.node = 0.8, .two_hosts = 1.1}, puts(many, put_indexed)},
          {"65,536 scattered gets", {.node = 1.25}, gets(get_each, &Fetcher::fetch_each)},
          {"65,536 in one get_indexed", {.node = 0.9}, gets(get_indexed, &Fetcher::fetch_list)},
          {"65,536 messages of 16 B", {.node = 1.3}, messages}};
}

std::vector<Case> alternating_cases() {
  return {{"65,536 puts to two arrays in turn", {.node = 1.3}, alternating_puts}};
}

}  // namespace apps::bench
