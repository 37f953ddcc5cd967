#include "checkpoint/storage/array_io.hpp"

namespace bsp::detail {
namespace {

struct IndexRange {
  std::size_t first;
  std::size_t count;
};

/// Which elements of an array each rank writes or reads in each round.
class Windows {
 public:
  Windows(const Distribution& distribution, int rank)
      : distribution_(distribution),
        ranges_(Distribution::block(distribution.size(), distribution.ranks())),
        length_(ArrayIo::window_length(ranges_.local_size(0))),
        rank_(rank),
        own_count_(distribution.local_size(rank)) {}

  [[nodiscard]] IndexRange of(int rank, std::size_t round) const {
    const std::size_t size = ranges_.local_size(rank);
    const std::size_t done = std::min(ArrayIo::window_in(round, rank) * length_, size);
    return {ranges_.first(rank) + done, std::min(length_, size - done)};
  }

  /// Calls `visit` with each rank whose window has elements of this one, and their local indices.
  void for_each_own_part(std::size_t round, FunctionRef<void(int, IndexRange)> visit) const {
    if (own_count_ == 0) return;
    const int last = ranges_.owner(distribution_.global(rank_, own_count_ - 1));
    for (int rank = ranges_.owner(distribution_.global(rank_, 0)); rank <= last; ++rank) {
      const IndexRange window = of(rank, round);
      const std::size_t first = own_count_before(window.first);
      const std::size_t end = own_count_before(window.first + window.count);
      if (end > first) visit(rank, {first, end - first});
    }
  }

  /// Calls `visit` with the owner of each run of this rank's window, and its place in that.
  template <class Visit>
  void for_each_run(std::size_t round, Visit visit) const {
    const IndexRange window = of(rank_, round);
    for (std::size_t done = 0; done < window.count;) {
      const std::size_t index = window.first + done;
      const std::size_t count = std::min(distribution_.run_length(index), window.count - done);
      visit(distribution_.owner(index), IndexRange{done, count});
      done += count;
    }
  }

 private:
  [[nodiscard]] std::size_t own_count_before(std::size_t index) const {
    std::size_t low = 0;
    for (std::size_t high = own_count_; low < high;) {
      const std::size_t middle = low + ((high - low) / 2);
      if (distribution_.global(rank_, middle) < index) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  const Distribution& distribution_;
  Distribution ranges_;
  std::size_t length_;
  int rank_;
  std::size_t own_count_;
};

/// What is packed, summed and written in one go stays in the caches.
constexpr std::size_t piece_bytes = std::size_t{512} << 10;

std::size_t piece_length(const StoredArray& array, std::size_t count) {
  return std::min(ArrayIo::window_length(count), 1 + (piece_bytes / array.element_bytes()));
}

IndexRange consecutive_range(const Distribution& distribution, int rank) {
  const std::size_t count = distribution.local_size(rank);
  return {count == 0 ? 0 : distribution.global(rank, 0), count};
}

}  // namespace

ArrayIo::ArrayIo(World& world, std::string path, RankFile::Mode mode)
    : world_(world),
      file_(std::move(path), mode, world.rank(), team_of(world).transport().worker_count() > 0) {}

void ArrayIo::write_piece(StoredArray& array, std::size_t first, Bytes elements) {
  array.checksum = array.checksum.value_or(0) + array.checksum_of(first, elements);
  file_.write(array.offset + (first * array.element_bytes()), elements);
}

void ArrayIo::write_range(StoredArray& array, std::size_t first, std::size_t count, Pack pack) {
  const std::size_t most = piece_length(array, count);
  for (std::size_t done = 0; done < count && file_.complaint().empty(); done += most) {
    window_.resize(std::min(most, count - done) * array.element_bytes());
    pack(done, window_.bytes());
    write_piece(array, first + done, window_.bytes());
  }
  file_.pause();
}

void ArrayIo::read_range(const StoredArray& array, std::size_t first, std::size_t count,
                         Unpack unpack) {
  const std::size_t most = piece_length(array, count);
  for (std::size_t done = 0; done < count; done += most) {
    window_.resize(std::min(most, count - done) * array.element_bytes());
    file_.read(array.offset + ((first + done) * array.element_bytes()), window_.bytes());
    unpack(done, window_.bytes());
  }
  file_.pause();
}

std::uint64_t ArrayIo::checksum_of_share(const StoredArray& array) {
  const IndexRange share =
      consecutive_range(Distribution::block(array.element_count(), world_.size()), world_.rank());
  std::uint64_t sum = 0;
  read_range(array, share.first, share.count, [&](std::size_t done, Bytes elements) {
    sum += array.checksum_of(share.first + done, elements);
  });
  return sum;
}

void ArrayIo::exchange(const char* label) {
  file_.pause();
  incoming_.exchange(team_of(world_), {"redistribute", Site(label), &element_type<std::byte>()},
                     outgoing_.bytes(), parts_);
  outgoing_.clear();
  parts_.clear();
}

void ArrayIo::write(StoredArray& array, const Distribution& distribution, Pack pack) {
  if (distribution.is_consecutive()) {
    const auto [first, count] = consecutive_range(distribution, world_.rank());
    return write_range(array, first, count, pack);
  }
  const std::size_t width = array.element_bytes();
  const Windows windows(distribution, world_.rank());
  for (std::size_t round = 0; round < round_count; ++round) {
    windows.for_each_own_part(round, [&](int rank, IndexRange own) {
      pack(own.first, {outgoing_.extend(own.count * width), own.count * width});
      add_part(parts_, rank, own.count * width);
    });
    exchange("collect");
    window_.clear();
    windows.for_each_run(round, [&](int owner, IndexRange run) {
      copy_short_bytes(window_.extend(run.count * width), incoming_.take(owner, run.count * width));
    });
    write_piece(array, windows.of(world_.rank(), round).first, window_.bytes());
  }
  file_.pause();
}

void ArrayIo::read(const StoredArray& array, const Distribution& distribution, Unpack unpack) {
  if (distribution.is_consecutive()) {
    const auto [first, count] = consecutive_range(distribution, world_.rank());
    return read_range(array, first, count, unpack);
  }
  const std::size_t width = array.element_bytes();
  const Windows windows(distribution, world_.rank());
  std::vector<std::pair<int, IndexRange>> runs;
  for (std::size_t round = 0; round < round_count; ++round) {
    const IndexRange window = windows.of(world_.rank(), round);
    window_.resize(window.count * width);
    file_.read(array.offset + (window.first * width), window_.bytes());
    runs.clear();
    windows.for_each_run(round, [&](int owner, IndexRange run) { runs.emplace_back(owner, run); });
    std::ranges::stable_sort(runs, {}, [](const auto& run) { return run.first; });
    for (std::size_t i = 0, start = 0; i < runs.size(); ++i) {
      const auto& [owner, run] = runs[i];
      outgoing_.append(window_.bytes().subspan(run.first * width, run.count * width));
      if (i + 1 < runs.size() && runs[i + 1].first == owner) continue;
      add_part(parts_, owner, outgoing_.size() - start);
      start = outgoing_.size();
    }
    exchange("deal out");
    windows.for_each_own_part(round, [&](int rank, IndexRange own) {
      unpack(own.first, incoming_.take(rank, own.count * width));
    });
  }
}

}  // namespace bsp::detail
