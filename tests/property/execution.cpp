#include <optional>
#include <random>
#include <thread>

#include <unistd.h>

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

/// Lets ranks drift apart.
void dawdle() {
  static std::minstd_rand random(getpid());
  if (random() % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 300));
}

/// One rank's run of a phase on one World.
class Execution {
 public:
  Execution(const Phase& phase, bsp::World& world, unsigned scale)
      : phase_(phase),
        world_(world),
        scale_(scale),
        requests_(resolve(phase, world.size(), scale)) {
    for (std::vector<Resolved>& requests : requests_)
      std::erase_if(requests,
                    [&](const Resolved& request) { return request.source != world.rank(); });
    if (!phase.has_halo()) return;
    halo_.emplace(world, bsp::Distribution::block(first_size * scale * world.size(), world.size()),
                  ghosts_of(phase, world.rank(), world.size(), scale));
  }

  void run(Words& seen) {
    const auto note = [&](const auto& words) {
      seen.insert(seen.end(), words.begin(), words.end());
    };
    for (std::size_t number = 0; number < requests_.size(); ++number) {
      const Superstep step = phase_.step(number);
      issue_up_to(number);
      if (phase_.graph != 0 || step.is_started()) dawdle();
      const Words result = step.has_halo()     ? exchange_halo(step)
                           : step.is_started() ? overlap(step)
                                               : end_superstep(step, world_, scale_);
      for (const Resolved& request : requests_[number]) {
        if (is_get(request.action) && request.action != Action::get_into_array)
          note(request.values);
      }
      note(result);
      for (const Array& array : arrays_) note(array);
      seen.push_back(queue_.pending());
      if (step.receives) note(queue_.receive());
    }
  }

 private:
  void issue_up_to(std::size_t number) {
    for (; issued_count_ <= number; ++issued_count_) {
      for (Resolved& request : requests_[issued_count_])
        issue(request, arrays_[request.array], queue_);
    }
  }

  void meanwhile(const Superstep& step, bsp::Pending<void>& pending) {
    // A resize would change what the started superstep delivers to.
    if (issued_count_ < requests_.size() &&
        std::ranges::count(requests_[issued_count_], Action::resize, &Resolved::action) == 0)
      issue_up_to(issued_count_);
    dawdle();
    if ((step.root + world_.rank()) % 3 == 0) pending.test();
    while ((step.root + world_.rank()) % 3 == 1 && !pending.test()) {
    }
  }

  Words overlap(const Superstep& step) {
    Words words =
        step.ending == Ending::all_reduce ? input_of(step, world_.rank(), scale_) : Words();
    bsp::Pending<void> pending = step.ending == Ending::all_reduce
                                     ? bsp::start_all_reduce(world_, words, compose)
                                     : world_.start_sync();
    meanwhile(step, pending);
    pending.wait();
    return words;
  }

  Words exchange_halo(const Superstep& step) {
    bsp::Halo& halo = halo_.value();  // NOLINT(bugprone-unchecked-optional-access)
    const bool is_forward = step.ending == Ending::halo;
    Words owned = words_from(step.root + (1000 * world_.rank()), first_size * scale_);
    Words ghosts = words_from(step.root + (1000 * world_.rank()) + 500, halo.ghost_count());
    if (!step.overlaps) {
      is_forward ? halo.exchange(owned, ghosts) : halo.reverse(ghosts, owned, compose);
      return is_forward ? ghosts : owned;
    }
    std::array pendings{
        is_forward ? halo.start(owned, ghosts) : halo.start_reverse(ghosts, owned, compose),
        world_.start_sync()};
    meanwhile(step, pendings[0]);
    pendings[step.root % 2].wait();
    pendings[1 - (step.root % 2)].wait();
    return is_forward ? ghosts : owned;
  }

  const Phase& phase_;
  bsp::World& world_;
  unsigned scale_;
  std::vector<std::vector<Resolved>> requests_;
  std::size_t issued_count_ = 0;
  std::array<Array, array_count> arrays_{Array(world_, first_size* scale_),
                                         Array(world_, first_size* scale_)};
  bsp::Queue<Word> queue_{world_};
  std::optional<bsp::Halo> halo_;
};

void execute(const Phase& phase, bsp::World& world, unsigned scale, Words& seen) {
  if (phase.graph == 0) return Execution(phase, world, scale).run(seen);
  bsp::World near = world.neighbourhood(named_by(phase, world.rank(), world.size()));
  Execution(phase, near, scale).run(seen);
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
