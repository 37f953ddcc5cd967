// Stands between bsp and MPI as a registration cache that hears of munmap alone. It prints how many
// pages it has been handed, and how many of those have left memory unheard.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#include <set>

#include <malloc.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bsp/bsp.hpp>

namespace {

std::size_t handed_count = 0;
thread_local bool is_watching = false;

std::set<const char*>& cached_pages() {
  static auto* const pages = new std::set<const char*>;
  return *pages;
}

void cache(const void* buffer, int size_bytes) {
  const auto* first = static_cast<const char*>(buffer);
  if (!is_watching || size_bytes < (1 << 20)) return;
  const std::size_t page = getpagesize();
  for (const char* at = first + page - (reinterpret_cast<std::uintptr_t>(first) % page);
       at < first + size_bytes; at += page)
    handed_count += cached_pages().insert(at).second ? 1 : 0;
}

std::size_t count_lost_pages() {
  return std::ranges::count_if(cached_pages(), [](const char* page) {
    unsigned char state = 0;
    return mincore(const_cast<char*>(page), 1, &state) != 0 || (state & 1) == 0;
  });
}

}  // namespace

int munmap(void* first, std::size_t size_bytes) noexcept {
  if (is_watching) {
    auto& pages = cached_pages();
    const auto* begin = static_cast<const char*>(first);
    pages.erase(pages.lower_bound(begin), pages.lower_bound(begin + size_bytes));
  }
  return static_cast<int>(syscall(SYS_munmap, first, size_bytes));
}

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request) {
  cache(buffer, count);
  return PMPI_Isend(buffer, count, type, rank, tag, comm, request);
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request) {
  cache(buffer, count);
  return PMPI_Irecv(buffer, count, type, rank, tag, comm, request);
}

int main(int argc, char** argv) {
  // As MVAPICH2's own heap would, this one gives nothing back unheard.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  bsp::Environment(argc, argv).spawn([](bsp::World& world) {
    constexpr std::size_t words = 1'000'000;
    const std::vector<double> values(words, 1);
    bsp::Array<double> array(world, words);
    bsp::Queue<double> queue(world);
    is_watching = true;
    std::size_t lost_count = 0;
    for (const std::size_t count : {words / 2, words, words / 4}) {
      array.put(world.next_rank(), 0, std::span(values).first(count));
      queue.send(world.next_rank(), std::span(values).first(count));
      world.sync();
      array.put_unbuffered(world.next_rank(), 0, std::span(values).first(count));
      world.sync();
      for (int step = 0; step < 100; ++step) {
        queue.receive();
        array.put(world.next_rank(), 0, 0.0);
        world.sync();
      }
      lost_count += count_lost_pages();
    }
    array.resize(1000);
    lost_count += count_lost_pages();
    is_watching = false;
    world.log_once(handed_count, ' ', lost_count);
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
