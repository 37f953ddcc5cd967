#include <bsp/bsp.hpp>

#include "property/program.hpp"

namespace property {
namespace {

using Array = bsp::Array<Word>;

/// The results of gets replace the request's values.
void issue(Resolved& request, Array& array, bsp::Queue<Word>& queue) {
  auto& [action, source, target, which, indices, values, place] = request;
  if (action == Action::resize) return array.resize(place);
  if (action == Action::send) return queue.send(target, values);
  if (indices.empty()) return;
  const std::size_t first = indices[0];
  switch (action) {
    case Action::put:
      return array.put(target, first, Words(values));
    case Action::put_word:
      return array.put(target, first, values[0]);
    case Action::put_unbuffered:
      return array.put_unbuffered(target, first, values);
    case Action::put_indexed:
      return array.put_indexed(target, indices, values);
    case Action::put_strided:
      return array.put_strided(target, first, 3, values);
    case Action::accumulate:
      return values.size() == 1 ? array.accumulate(target, first, values[0])
                                : array.accumulate(target, first, values);
    case Action::get:
      return array.get(target, first, values);
    case Action::get_word:
      return array.get(target, first, values[0]);
    case Action::get_unbuffered:
      return array.get_unbuffered(target, first, values);
    case Action::get_indexed:
      return array.get_indexed(target, indices, values);
    default:
      return array.get(target, first, array.span().subspan(place, values.size()));
  }
}

Words end_superstep(const Superstep& step, bsp::World& world, unsigned scale) {
  Words words = input_of(step, world.rank(), scale);
  const auto op = [](Word first, Word second) { return compose(first, second); };
  switch (step.ending) {
    case Ending::all_reduce:
      bsp::all_reduce(world, words, op);
      return words;
    case Ending::scan:
      bsp::inclusive_scan(world, words, op);
      return words;
    case Ending::broadcast:
      bsp::broadcast(world, words, static_cast<int>(step.root % world.size()));
      return words;
    case Ending::all_gather:
      return bsp::all_gather(world, words).to_vector();
    case Ending::all_to_all:
      return bsp::all_to_all(world, words, counts_of(words.size(), world.size())).to_vector();
    default:
      world.sync();
      return {};
  }
}

void execute(const Phase& phase, bsp::World& world, unsigned scale, Words& seen) {
  const auto note = [&](const auto& words) { seen.insert(seen.end(), words.begin(), words.end()); };
  std::array arrays{Array(world, first_size * scale), Array(world, first_size * scale)};
  bsp::Queue<Word> queue(world);
  auto all_requests = resolve(phase, world.size(), scale);
  for (std::size_t step = 0; step < all_requests.size(); ++step) {
    std::vector<Resolved>& requests = all_requests[step];
    std::erase_if(requests,
                  [&](const Resolved& request) { return request.source != world.rank(); });
    for (Resolved& request : requests) issue(request, arrays[request.array], queue);
    const Words result = end_superstep(phase.supersteps[step], world, scale);
    for (const Resolved& request : requests) {
      if (is_get(request.action) && request.action != Action::get_into_array) note(request.values);
    }
    note(result);
    for (const Array& array : arrays) note(array);
    seen.push_back(queue.pending());
    if (phase.supersteps[step].receives) note(queue.receive());
  }
}

}  // namespace

Words execute(const Program& program, bsp::World& world) {
  Words seen;
  for (const Phase& phase : program.phases) {
    if (phase.is_split) {
      bsp::World group = world.split(static_cast<int>((phase.colours >> world.rank()) & 1),
                                     phase.is_reversed ? -world.rank() : 0);
      execute(phase, group, program.scale, seen);
    } else {
      execute(phase, world, program.scale, seen);
    }
  }
  return seen;
}

}  // namespace property
