#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <bsp/runtime/world.hpp>

// A random program, as plain numbers that can shrink. Any numbers make a valid one.
namespace property {

using Word = std::uint64_t;
using Words = std::vector<Word>;

enum class Action : std::uint8_t {
  put,
  put_word,
  put_unbuffered,
  put_indexed,
  put_strided,
  accumulate,
  get,
  get_word,
  get_unbuffered,
  get_indexed,
  get_into_array,
  send,
  resize
};
inline constexpr int action_count = 13;

[[nodiscard]] constexpr bool is_get(Action action) {
  return action >= Action::get && action <= Action::get_into_array;
}

enum class Ending : std::uint8_t {
  sync,
  all_reduce,
  scan,
  broadcast,
  all_gather,
  all_to_all,
  halo,
  reverse_halo
};
inline constexpr int ending_count = 8;

struct Request {
  Action action;
  unsigned source;
  unsigned target;
  unsigned array;
  unsigned index;
  unsigned count;
  Word seed;
};

struct Superstep {
  std::vector<Request> requests;
  Ending ending;
  unsigned root;
  unsigned count;
  bool receives;
  /// Whether a sync, an all_reduce or a halo is started, and waited for after the next superstep's
  /// requests have been made. A started halo comes with a started sync.
  bool overlaps;

  [[nodiscard]] bool has_halo() const { return ending >= Ending::halo; }
  [[nodiscard]] bool is_started() const {
    return overlaps && (ending <= Ending::all_reduce || has_halo());
  }
};

/// It makes its own containers, on all ranks or on each group of a split.
struct Phase {
  bool is_split;
  /// A bit for each rank's colour; with `is_reversed` a group's ranks run backwards.
  unsigned colours;
  bool is_reversed;
  /// Unless it is 0, this seeds a graph, and the phase runs on that neighbourhood, with syncs
  /// alone.
  unsigned graph;
  std::vector<Superstep> supersteps;

  /// The superstep as it runs.
  [[nodiscard]] Superstep step(std::size_t number) const {
    Superstep own = supersteps[number];
    if (graph != 0) own.ending = Ending::sync;
    return own;
  }
  [[nodiscard]] bool has_halo() const {
    return graph == 0 && std::ranges::any_of(supersteps, &Superstep::has_halo);
  }
};

struct Program {
  /// Multiplies all lengths.
  unsigned scale;
  std::vector<Phase> phases;
};

inline constexpr int array_count = 2;
inline constexpr std::size_t first_size = 12;

/// A request with numbers that fit. It touches `indices` of the target's array.
struct Resolved {
  Action action;
  int source;
  int target;
  int array;
  std::vector<std::size_t> indices;
  Words values;
  /// Of the source's own array: where `get_into_array` lands, or the size after a `resize`.
  std::size_t place;
};

/// For each superstep on p ranks: all resizes, then the other requests.
[[nodiscard]] std::vector<std::vector<Resolved>> resolve(const Phase& phase, int p, unsigned scale);

/// The ranks that `rank` names for its neighbourhood. They need not name it.
[[nodiscard]] std::vector<int> named_by(const Phase& phase, int rank, int p);
/// The elements that `rank` needs of a vector of which each rank owns `first_size * scale`. Some
/// ranks list them in order, and others at random, with repeats.
[[nodiscard]] std::vector<std::size_t> ghosts_of(const Phase& phase, int rank, int p,
                                                 unsigned scale);
[[nodiscard]] Words words_from(Word seed, std::size_t count);

/// A rank's input to the collective that ends `step`. Where lengths may differ, they do.
[[nodiscard]] Words input_of(const Superstep& step, int rank, unsigned scale);
/// How many of those words an all-to-all gives each rank.
[[nodiscard]] std::vector<std::size_t> counts_of(std::size_t size, int p);

/// Associative, but it shows any change of order: each word is the map x -> a x + b, in its halves.
[[nodiscard]] constexpr Word compose(Word first, Word second) {
  const auto a = static_cast<std::uint32_t>((first >> 32) * (second >> 32));
  const auto b = static_cast<std::uint32_t>(((second >> 32) * first) + second);
  return (Word{a} << 32) | b;
}

struct Outcome {
  /// By rank: all that it saw, in order.
  std::vector<Words> transcripts;
  /// For each rank, the h of every superstep that it takes part in.
  std::vector<Words> h;
};

/// By the sync's promises, one thing after another.
[[nodiscard]] Outcome simulate(const Program& program, int p);

/// On the runtime. Returns this rank's transcript.
[[nodiscard]] Words execute(const Program& program, bsp::World& world);

}  // namespace property
