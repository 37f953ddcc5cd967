#include "trace/recorder/recorder.hpp"

#include <cerrno>
#include <numeric>

#include "core/system.hpp"

namespace bsp::detail::trace {
namespace {

using Outcome = CallObserver::Outcome;

enum class Inside : std::uint8_t { nothing, mpi, poll, runtime };
constinit thread_local Inside inside = Inside::nothing;

/// A C++ error handler may throw through an MPI call.
struct InsideMpi {
  explicit InsideMpi(bool is_poll) { inside = is_poll ? Inside::poll : Inside::mpi; }
  InsideMpi(const InsideMpi&) = delete;
  InsideMpi& operator=(const InsideMpi&) = delete;
  ~InsideMpi() { inside = Inside::nothing; }
};

int ask_world(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(MPI_COMM_WORLD, &answer);
  return answer;
}

bool allows_concurrent_calls() {
  int level = 0;
  PMPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

bool has_openmp_threads() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  return text != nullptr && std::strtol(text, nullptr, 10) > 1;
}

/// Only an MPI that yields while it waits can pass a turn on.
#ifdef OPEN_MPI
constexpr bool mpi_yields = true;
#else
constexpr bool mpi_yields = false;
#endif

}  // namespace

Recorder::Recorder(const Setup& setup)
    : setup_(setup),
      p_(ask_world(PMPI_Comm_size)),
      has_concurrent_calls_(allows_concurrent_calls()),
      trace_(setup.trace_folder + "/" + std::to_string(ask_world(PMPI_Comm_rank)),
             ask_world(PMPI_Comm_rank), setup.workers > 0, has_openmp_threads()),
      observer_(trace_) {
  Header& header = trace_.file().header();
  header.p = p_;
  header.workers = std::min(setup.workers, p_);
  std::string_view(program_invocation_short_name)
      .copy(header.program.data(), header.program.size() - 1);
  host_name().copy(header.host.data(), header.host.size() - 1);
  sched_getaffinity(0, sizeof header.cores, &header.cores);
  if (header.workers > 0 && mpi_yields)
    turns_.emplace(setup.trace_folder + "/turns", Turns::Shape{rank(), p_, header.workers});
}

bool Recorder::is_inside() {
  return inside != Inside::nothing;
}

void Recorder::start() {
  if (turns_) turns_->take();
  helpers_.start({this_thread_system_id()});
  trace_.clock().resume();
}

std::unique_lock<std::mutex> Recorder::lock() {
  return has_concurrent_calls_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
}

bool Recorder::is_timed_thread() const {
  return !has_concurrent_calls_ || std::this_thread::get_id() == first_thread_;
}

Word Recorder::record(Arguments& arguments, AnyFunction function) {
  thread_local CallObserver::Scratch scratch;
  const bool is_poll = arguments.signature().is_poll;
  const InsideMpi marked(is_poll);
  const bool is_timed = is_timed_thread();
  // Such a call may sleep, and so keep its turn from the rank that it waits for.
  const bool is_unpriced = arguments.role() == Role::unpriced;
  {
    const auto locked = lock();
    if (is_timed) trace_.clock().enter(is_poll);
    observer_.before(arguments, scratch);
  }
  if (turns_ && is_unpriced) turns_->give_up();
  const Word result = arguments.pass_to(function);
  const int program_errno = errno;
  if (turns_ && is_unpriced) turns_->take();

  const auto locked = lock();
  trace_.set_site(arguments.id(), arguments.caller());
  account(arguments.id(),
          !is_unpriced && (arguments.role() == Role::control || arguments.has_succeeded(result))
              ? observer_.after(arguments, scratch)
              : Outcome::unpriced,
          is_timed);
  errno = program_errno;
  return result;
}

void Recorder::account(CallId call, Outcome outcome, bool is_timed) {
  const Nanoseconds time = is_timed ? trace_.clock().leave(outcome != Outcome::unpriced) : 0;
  if (outcome == Outcome::internal) return;
  CallTotals& totals = trace_.file().header().totals[call];
  ++totals.count;
  totals.time += time;
  if (outcome == Outcome::unpriced) {
    ++totals.unpriced_count;
    totals.unpriced_time += time;
  } else if (outcome == Outcome::in_vain) {
    trace_.note(flag::follows_test);
    if (is_timed) trace_.clock().note_poll_in_vain();
  } else if (trace_.commit(is_timed) && turns_) {
    turns_->note_progress();
  }
  if (turns_ && is_timed && turns_->take_switch()) trace_.note_switch();
}

void Recorder::describe_memory() {
  const auto status_bytes = [](std::string_view key) {
    return 1024 * number_after("/proc/self/status", key).value_or(0);
  };
  Header& header = trace_.file().header();
  header.peak_bytes = peak_memory_bytes();
  // A node's ranks share the libraries and MPI's segments.
  const std::uint64_t other_bytes =
      status_bytes("RssFile:") + status_bytes("RssShmem:") + setup_.mpi_bytes;
  header.data_bytes = header.peak_bytes - std::min(header.peak_bytes, other_bytes);
}

void Recorder::finish(const Arguments& arguments) {
  // bsp's runtime may be what ends MPI.
  leave_runtime();
  trace_.clock().enter(false);
  std::vector<int> all_ranks(p_);
  std::iota(all_ranks.begin(), all_ranks.end(), 0);
  Group& world = trace_.group_of(all_ranks);
  trace_.set_site(arguments.id(), arguments.caller());
  trace_.add_collective(world, -1, {.sequence = world.collective_count++, .role = Role::finalize});
  account(arguments.id(), Outcome::recorded, true);

  describe_memory();
  Header& header = trace_.file().header();
  helpers_.stop();
  if (const auto use = helpers_.use()) {
    header.threads = use->count;
    header.helper_time = use->helper_time;
  }
  header.is_finished = trace_.file().is_whole();
}

bool Recorder::let_others_run() {
  if (!turns_) return false;
  if (inside == Inside::poll && is_timed_thread()) {
    // A program that polls as it works would otherwise do each piece in cold caches.
    constexpr Nanoseconds turn_amid_compute = 5'000'000;
    constexpr Nanoseconds turn_of_spinning = 20'000;
    if (turns_->time_of_turn() <
        (trace_.clock().polls_amid_compute() ? turn_amid_compute : turn_of_spinning))
      return true;
  }
  if (is_inside()) return turns_->pass();
  // The program itself spins, as on a flag in shared memory.
  if (std::this_thread::get_id() != first_thread_) return false;
  enter_runtime();
  leave_runtime();
  return true;
}

bool Recorder::set_in_runtime(bool is_in_runtime) {
  const bool was_in_runtime = inside == Inside::runtime;
  is_in_runtime ? enter_runtime() : leave_runtime();
  return was_in_runtime;
}

void Recorder::enter_runtime() {
  if (is_inside()) return;
  inside = Inside::runtime;
  const auto locked = lock();
  if (is_timed_thread()) trace_.clock().enter(false);
  // The runtime sleeps in a long wait.
  if (turns_) turns_->give_up();
}

void Recorder::leave_runtime() {
  if (inside != Inside::runtime) return;
  inside = Inside::nothing;
  if (turns_) turns_->take();
  const auto locked = lock();
  if (is_timed_thread()) trace_.clock().leave();
}

void Recorder::add_neighbour_step(const Superstep& step) {
  const std::uint64_t key = channel_key(step.channel, -1);
  for (const int rank : step.ranks) {
    const auto message = std::ranges::find(step.messages, rank, &TrafficCounter::Amount::rank);
    const bool has_payload = message != step.messages.end();
    trace_.add_send(rank, key, has_payload ? message->bytes : 0, has_payload ? 0 : flag::is_signal);
  }
  if (step.overlap) trace_.set_overlap(step.overlap->compute);
  if (step.is_tested) trace_.note(flag::follows_test);
  for (const int rank : step.ranks) trace_.add_receive(rank, key);
}

void Recorder::add_superstep(const Superstep& step) {
  leave_runtime();
  const auto locked = lock();
  std::string site;
  for (const std::string_view part : {step.label, step.source, step.phase, step.collective})
    site.append(part.substr(0, part.find('\0'))).push_back('\0');
  trace_.set_site(site);
  trace_.add({.kind = Kind::work}, bytes_of(DeclaredWork{step.flops, step.memory_bytes}));
  if (!step.gpu_log.empty()) {
    std::vector<std::byte> payload(sizeof step.gpu_wait + step.gpu_log.size());
    copy_bytes(store(payload.data(), step.gpu_wait), step.gpu_log);
    trace_.add({.kind = Kind::gpu_work}, payload);
  }
  if (step.is_among_neighbours) {
    add_neighbour_step(step);
  } else {
    for (const auto& [rank, bytes] : step.messages) trace_.add_transfer(rank, bytes, 0);
    if (step.is_tested) trace_.note(flag::follows_test);
    Group& group = trace_.group_of(step.ranks, step.channel + 1);
    trace_.add_collective(
        group, -1,
        {group.collective_count++, 0, step.overlap ? step.overlap->compute : -1, Role::superstep},
        bytes_of(SuperstepCounts{step.counts, step.bytes_to_each}));
  }
  trace_.note(flag::follows_wait);
  trace_.commit(is_timed_thread());
  if (!is_timed_thread()) return;
  if (turns_ && turns_->take_switch()) trace_.note_switch();
  trace_.clock().resume();
}

void Recorder::exclude(Nanoseconds time) {
  const auto locked = lock();
  if (is_timed_thread() && !is_inside()) trace_.clock().exclude(time);
}

void Recorder::add_lines(Bytes lines) {
  const auto locked = lock();
  std::vector<std::byte> record(sizeof(Event) + lines.size());
  copy_bytes(store(record.data(), Event{.kind = Kind::ledger_lines, .bytes = lines.size()}), lines);
  trace_.file().append(record);
}

}  // namespace bsp::detail::trace
