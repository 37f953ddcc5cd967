#include "trace/recorder/call_observer.hpp"

#include <cctype>

#include <sys/uio.h>
#include <unistd.h>

namespace bsp::detail::trace {
namespace {

bool has(Signature::Place place) {
  return Arguments::has(place);
}

/// The printable text at an address that may be any word at all. Empty if there is none.
std::string text_at(void* address, std::size_t most_length) {
  std::string text(most_length, '\0');
  const iovec local{text.data(), text.size()};
  const iovec remote{address, text.size()};
  if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) <= 0) return "";
  text.resize(text.find_last_not_of(std::string_view(" \0", 2), text.find('\0')) + 1);
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0; };
  return std::ranges::any_of(text, is_control) ? "" : text;
}

}  // namespace

void CallObserver::before(Arguments& arguments, Scratch& scratch) const {
  const Signature& signature = arguments.signature();
  const Role role = arguments.role();
  if (role == Role::message && has(signature.statuses))
    arguments.keep_statuses(scratch.statuses, 1);
  if (role != Role::complete && role != Role::forget) return;
  // The call overwrites the handles.
  scratch.requests.clear();
  if (arguments.pointer<void>(signature.requests) == nullptr) return;
  const int count = arguments.request_count();
  for (int index = 0; index < count; ++index) scratch.requests.push_back(arguments.request(index));
  if (role == Role::complete && wildcard_count_ > 0 && count > 0)
    arguments.keep_statuses(scratch.statuses, count);
}

CallObserver::Outcome CallObserver::after(const Arguments& arguments, const Scratch& scratch) {
  const Signature& signature = arguments.signature();
  if (has(signature.communicator) && communicators_.of(arguments.communicator()).is_internal)
    return Outcome::internal;
  if (has(signature.flag) && arguments.element(signature.flag) == 0) return Outcome::in_vain;
  if (has(signature.source) && arguments.integer(signature.source) == MPI_ANY_SOURCE)
    ++trace_.file().header().totals[arguments.id()].any_source_count;
  if (has(signature.window)) return observe_window(arguments);
  switch (arguments.role()) {
    case Role::complete:
      return observe_completion(arguments, scratch);
    case Role::start:
      for (int index = 0; index < arguments.request_count(); ++index) {
        if (const auto found = requests_.find(arguments.request(index)); found != requests_.end())
          begin(found->second);
      }
      break;
    case Role::forget:
      forget(scratch.requests[0]);
      break;
    case Role::cancel:
      if (const auto found = requests_.find(arguments.request()); found != requests_.end())
        found->second.is_active = false;
      break;
    case Role::control:
      observe_control(arguments);
      break;
    case Role::wait_only:
      break;
    default:
      return observe_communication(arguments);
  }
  return Outcome::recorded;
}

CallObserver::Operation CallObserver::describe(const Arguments& arguments,
                                               const Communicator& communicator) {
  const Signature& signature = arguments.signature();
  Operation operation{
      .call = arguments.id(),
      .communicator = &communicator,
      .is_persistent = signature.is_persistent || arguments.role() == Role::persistent_message};
  if (has(signature.destination)) {
    operation.sent.rank = arguments.integer(signature.destination);
    operation.send_tag = arguments.integer(signature.send_tag);
    if (operation.sent.rank != MPI_PROC_NULL)
      operation.sent.bytes = arguments.bytes(signature.sent);
  }
  if (has(signature.source)) {
    operation.source = arguments.integer(signature.source);
    operation.receive_tag = arguments.integer(signature.receive_tag);
  }
  if (arguments.role() == Role::neighbours) {
    const auto [sources, destinations] = neighbours_in(arguments.communicator());
    for (const int rank : sources) operation.parts_in.push_back({rank, 0});
    for (int place = 0; const int rank : destinations)
      operation.parts_out.push_back({rank, arguments.bytes(signature.sent, place++)});
  }
  if (arguments.role() >= Role::barrier) describe_collective(arguments, operation);
  return operation;
}

void CallObserver::describe_collective(const Arguments& arguments, Operation& operation) {
  const Signature& signature = arguments.signature();
  const Communicator& communicator = *operation.communicator;
  const Role role = arguments.role();
  operation.collective.role = role;
  if (has(signature.root)) operation.root = arguments.integer(signature.root);
  // Only arguments are read that mean something with MPI_IN_PLACE too. A root's own part is no
  // traffic, and the other ranks tell the sizes of theirs.
  if ((role == Role::gather || role == Role::scatter) && operation.root == communicator.own_place)
    return;
  if (role == Role::all_to_all && has(signature.received.counts)) {
    for (int rank = 0; rank < communicator.size(); ++rank) {
      if (const std::uint64_t bytes = arguments.bytes(signature.received, rank); bytes > 0)
        operation.parts_in.push_back({rank, bytes});
    }
    return;
  }
  operation.collective.bytes = arguments.bytes(
      role == Role::gather ? signature.sent : signature.received, communicator.own_place);
}

CallObserver::Outcome CallObserver::observe_communication(const Arguments& arguments) {
  const Communicator& communicator = communicators_.of(arguments.communicator());
  if (communicator.is_inter && arguments.role() >= Role::barrier) return Outcome::unpriced;
  Operation operation = describe(arguments, communicator);
  if (!operation.is_persistent) begin(operation);
  if (!has(arguments.signature().requests)) {
    operation.compute_at_start = -1;
    finish(operation, arguments, 0);
    trace_.note(flag::follows_wait);
  } else if (operation.is_persistent || operation.source != MPI_PROC_NULL ||
             arguments.role() != Role::message) {
    keep(arguments.request(), std::move(operation));
  }
  return Outcome::recorded;
}

void CallObserver::begin(Operation& operation) {
  const Communicator& communicator = *operation.communicator;
  operation.is_active = true;
  operation.compute_at_start = trace_.clock().total_compute();
  if (operation.sent.rank != MPI_PROC_NULL) {
    trace_.file().header().totals[operation.call].sent_bytes += operation.sent.bytes;
    trace_.add_send(communicator.world_rank(operation.sent.rank),
                    channel_key(communicator.key, operation.send_tag), operation.sent.bytes);
  }
  for (const auto& [rank, bytes] : operation.parts_out)
    trace_.add_send(communicator.world_rank(rank), channel_key(communicator.key, neighbour_tag),
                    bytes);
  if (calls[operation.call].role >= Role::barrier)
    operation.collective.sequence = communicator.peers->collective_count++;
}

void CallObserver::finish(const Operation& operation, const Arguments& arguments,
                          int status_index) {
  const Communicator& communicator = *operation.communicator;
  if (operation.source != MPI_PROC_NULL) {
    int source = operation.source;
    int tag = operation.receive_tag;
    if (operation.has_wildcard()) {
      const MPI_Status status = arguments.status(status_index);
      std::tie(source, tag) = std::pair(status.MPI_SOURCE, status.MPI_TAG);
    }
    const bool is_blocking = operation.compute_at_start < 0 && operation.sent.rank == MPI_PROC_NULL;
    trace_.add_receive(communicator.world_rank(source), channel_key(communicator.key, tag),
                       is_blocking ? flag::is_blocking : 0);
  }
  const bool is_collective = calls[operation.call].role >= Role::barrier;
  for (const auto& [rank, bytes] : operation.parts_in) {
    if (is_collective) {
      trace_.add_transfer(communicator.world_rank(rank), bytes, flag::is_inbound);
    } else {
      trace_.add_receive(communicator.world_rank(rank),
                         channel_key(communicator.key, neighbour_tag));
    }
  }
  if (!is_collective) return;
  CollectiveCall call = operation.collective;
  if (operation.compute_at_start >= 0)
    call.overlap = trace_.clock().total_compute() - operation.compute_at_start;
  trace_.add_collective(*communicator.peers, communicator.world_rank(operation.root), call);
}

void CallObserver::keep(MPI_Request request, Operation operation) {
  // Open MPI gives the same handle to all requests that are complete at once.
  forget(request);
  wildcard_count_ += operation.has_wildcard() ? 1 : 0;
  if (spare_entry_.empty()) {
    requests_.emplace(request, std::move(operation));
    return;
  }
  spare_entry_.key() = request;
  spare_entry_.mapped() = std::move(operation);
  requests_.insert(std::exchange(spare_entry_, {}));
}

void CallObserver::forget(MPI_Request request) {
  const auto found = requests_.find(request);
  if (found == requests_.end()) return;
  wildcard_count_ -= found->second.has_wildcard() ? 1 : 0;
  spare_entry_ = requests_.extract(found);
}

void CallObserver::complete(MPI_Request request, const Arguments& arguments, int status_index) {
  const auto found = requests_.find(request);
  if (found == requests_.end()) return;
  Operation& operation = found->second;
  if (std::exchange(operation.is_active, false)) finish(operation, arguments, status_index);
  if (!operation.is_persistent) forget(request);
}

CallObserver::Outcome CallObserver::observe_completion(const Arguments& arguments,
                                                       const Scratch& scratch) {
  const Signature& signature = arguments.signature();
  const std::vector<MPI_Request>& requests = scratch.requests;
  if (has(signature.index)) {
    if (const int index = arguments.request_index(signature.index); index >= 0)
      complete(requests[index], arguments, 0);
  } else if (has(signature.indices)) {
    const int count = arguments.element(signature.done_count);
    if (count == 0) return Outcome::in_vain;
    for (int place = 0; place < count; ++place)
      complete(requests[arguments.request_index(signature.indices, place)], arguments, place);
  } else {
    for (int index = 0; index < std::ssize(requests); ++index)
      complete(requests[index], arguments, index);
  }
  trace_.note(flag::follows_wait);
  return Outcome::recorded;
}

void CallObserver::observe_control(const Arguments& arguments) {
  // The standard gives MPI_Pcontrol only a level. IPM's convention adds a name to 1 and -1.
  constexpr std::size_t longest_name = 64;
  const int level = arguments.integer(0);
  const std::size_t length = arguments.is_fortran()
                                 ? std::min<std::size_t>(arguments.word(2), longest_name)
                                 : longest_name;
  const std::string name = std::abs(level) == 1 ? text_at(arguments.pointer<void>(1), length) : "";
  if (level == -1 && !name.empty()) trace_.file().header().has_named_regions = true;
  trace_.add({.kind = Kind::control, .peer = level}, std::as_bytes(std::span(name)));
}

}  // namespace bsp::detail::trace
