#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

// The table of intercepted MPI calls, as data.

namespace bsp::detail::trace {

/// How a call enters the trace.
enum class Role : std::uint8_t {
  init,
  finalize,
  control,
  /// Sends if it has a destination, and receives if it has a source.
  message,
  persistent_message,
  start,
  /// A wait, or a test.
  complete,
  forget,
  cancel,
  /// Its time belongs to the messages around it.
  wait_only,
  neighbours,
  one_sided,
  atomic,
  flush,
  expose,
  access,
  end_access,
  end_exposure,
  /// Counted and timed, but in no superstep.
  unpriced,
  // Collectives from here on.
  barrier,
  fence,
  split,
  broadcast,
  reduce,
  all_reduce,
  inclusive_scan,
  exclusive_scan,
  reduce_scatter,
  gather,
  scatter,
  all_gather,
  all_to_all,
  /// A superstep of bsp's own runtime.
  superstep,
};

/// The places of the arguments that the recorder reads, or `absent`.
struct Signature {
  using Place = std::int8_t;
  static constexpr Place absent = -1;

  /// `letters` has one letter for each argument of the C function, and '.' for one that is not
  /// read.
  constexpr explicit Signature(std::string_view letters) {
    const auto place_of = [&](char letter) {
      return static_cast<Place>(letters.find(letter));  // npos becomes `absent`
    };
    argument_count = static_cast<Place>(letters.size());
    sent = {place_of('n'), place_of('t'), place_of('v'), place_of('u')};
    received = {place_of('N'), place_of('T'), place_of('V'), place_of('U')};
    destination = place_of('d');
    send_tag = place_of('g');
    source = place_of('s');
    receive_tag = place_of('G');
    root = place_of('R');
    communicator = place_of('c');
    window = place_of('w');
    group = place_of('p');
    operation = place_of('x');
    request_count = place_of('k');
    requests = place_of('r');
    statuses = place_of('S');
    flag = place_of('f');
    index = place_of('i');
    done_count = std::max(place_of('o'), place_of('O'));
    indices = place_of('I');
    is_persistent = place_of('P') != absent;
    is_poll = flag != absent || place_of('O') != absent;
  }

  /// An amount of data: one count or a list by partner, and one type or a list.
  struct Data {
    Place count, type, counts, types;
  };

  Place argument_count{};
  Data sent{}, received{};
  Place destination{}, send_tag{}, source{}, receive_tag{}, root{};
  Place communicator{}, window{}, group{}, operation{};
  Place request_count{}, requests{}, statuses{}, flag{}, index{}, done_count{}, indices{};
  bool is_persistent{};
  /// Whether the call returns at once if there is nothing to be had.
  bool is_poll{};
};

struct Call {
  std::string_view name;
  Role role;
  Signature signature;
};

// Not a std::array: deducing its size from so many elements exceeds Clang's limit of nesting.
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
inline constexpr Call calls[] = {
#define BSP_MPI_CALL(name, fortran_name, role, letters) \
  {"MPI_" #name, Role::role, Signature(letters)},
#include "trace/calls.def"
#undef BSP_MPI_CALL
};

/// A call's place in `calls`.
using CallId = std::uint16_t;

[[nodiscard]] consteval CallId call_named(std::string_view name) {
  return static_cast<CallId>(std::ranges::find(calls, name, &Call::name) - std::begin(calls));
}

}  // namespace bsp::detail::trace
