// The part of CallObserver that follows one-sided communication.

#include "trace/recorder/call_observer.hpp"

namespace bsp::detail::trace {

CallObserver::Outcome CallObserver::observe_window(const Arguments& arguments) {
  const Signature& signature = arguments.signature();
  const Communicator& window = communicators_.of_window(arguments.window());
  if (window.is_inter) return Outcome::unpriced;
  const Role role = arguments.role();
  if (role == Role::one_sided || role == Role::atomic) {
    const int target = window.world_rank(arguments.integer(signature.destination));
    if (target < 0) return Outcome::recorded;
    const bool only_reads =
        Arguments::has(signature.operation) && arguments.operation() == MPI_NO_OP;
    trace_.add_transfer(target, only_reads ? 0 : arguments.bytes(signature.sent), 0);
    trace_.add_transfer(target,
                        arguments.bytes(role == Role::atomic ? signature.sent : signature.received),
                        flag::is_inbound);
  } else if (role == Role::fence) {
    trace_.add_collective(*window.peers, -1,
                          {.sequence = window.peers->collective_count++, .role = role});
  } else if (role == Role::flush) {
    trace_.add({.kind = Kind::flush});
  } else {
    observe_epoch(arguments, window);
  }
  return Outcome::recorded;
}

void CallObserver::observe_epoch(const Arguments& arguments, const Communicator& window) {
  const std::uint64_t key = channel_key(window.key, epoch_tag);
  Epochs& epochs = epochs_[arguments.window()];
  switch (arguments.role()) {
    case Role::expose:
      epochs.origins = communicators_.world_ranks(arguments.group());
      return;
    case Role::access:
      epochs.targets = communicators_.world_ranks(arguments.group());
      return;
    case Role::end_access:
      // The transfers so far travel with these.
      for (const int rank : std::exchange(epochs.targets, {}))
        trace_.add_send(rank, key, 0, flag::is_signal);
      break;
    default:
      for (const int rank : std::exchange(epochs.origins, {})) trace_.add_receive(rank, key);
  }
  trace_.note(flag::follows_wait);
  if (epochs.origins.empty() && epochs.targets.empty()) epochs_.erase(arguments.window());
}

}  // namespace bsp::detail::trace
