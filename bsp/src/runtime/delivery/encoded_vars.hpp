#pragma once

#include <span>
#include <vector>

#include "runtime/requests/pending_requests.hpp"

namespace bsp::detail {

struct EncodedReply {
  int reader;
  Buffer bytes;
};

/// Serves the gets, and then applies the puts, of Vars that must be serialized, such as a
/// Var<std::string>. Both have arrived as queue messages, at the Vars that were `reached`.
///
/// Only the owner knows how long a get's reply is, so the replies take an exchange of their own.
/// The call is therefore collective if any rank `has_gets`. `counter` may be null.
/// `replies` is scratch space that outlives the call, since MPI may still read it if that exchange
/// is abandoned.
void deliver_encoded_vars(PendingRequests& requests, std::span<Container* const> reached,
                          bool has_gets, std::vector<EncodedReply>& replies,
                          TrafficCounter* counter);

}  // namespace bsp::detail
