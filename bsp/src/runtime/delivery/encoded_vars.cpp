#include "runtime/delivery/encoded_vars.hpp"

#include <optional>

#include <fmt/format.h>

#include "core/memory/memory_scope.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

struct ReplyHeader {
  /// The get's index in the reader's PendingRequests::encoded_gets.
  std::uint64_t get;
  std::uint64_t size_bytes;
  std::uint64_t payload_bytes;
};

void load_value(const ValueAccess& value, Bytes encoded) {
  const ProgramMemory for_program;
  value.load(value.object, encoded);
}

/// Every get is answered with the value from before this superstep, and the last put wins.
void serve(Container& var, std::vector<EncodedReply>& replies, TrafficCounter* counter) {
  const ValueAccess& value = var.value;
  std::optional<Encoding> before;
  std::optional<Bytes> last_put;
  Decoder messages(var.receive_buffer.receive());
  for (std::size_t place = 0; !messages.done(); ++place) {
    ByteReader message(messages.message());
    if (message.read<EncodedVarRequest>() == EncodedVarRequest::put) {
      last_put = message.rest();
      continue;
    }
    if (!before) before = value.save(value.object);
    auto& [reader, reply] =
        replies.emplace_back(EncodedReply{var.receive_buffer.sender(place), Buffer()});
    reply.push(
        ReplyHeader{message.read<std::uint64_t>(), before->bytes.size(), before->payload_bytes});
    reply.append(before->bytes);
    if (counter != nullptr) counter->sent(reader, before->payload_bytes);
  }
  if (last_put) load_value(value, *last_put);
}

void load_replies(const Segment& replies, std::span<EncodedGet> gets, TrafficCounter* counter) {
  for (ByteReader reader(replies.bytes); !reader.done();) {
    const auto header = reader.read<ReplyHeader>();
    const Bytes bytes = reader.take(header.size_bytes);
    EncodedGet& get = gets[header.get];
    get.is_answered = true;
    if (!get.state.expired()) load_value(get.into, bytes);
    if (counter != nullptr) counter->received(replies.rank, header.payload_bytes);
  }
}

void require_all_answered(std::span<const EncodedGet> gets, const Channel& channel) {
  for (const EncodedGet& get : gets) {
    const std::shared_ptr<FutureState> state = get.state.lock();
    if (get.is_answered || !state || !state->is_ready) continue;
    state->is_ready = false;
    channel.throw_usage(
        fmt::format("get from rank {}, which has already destroyed the variable made at {}",
                    state->owner_rank, source_line(state->container_location)));
  }
}

}  // namespace

void deliver_encoded_vars(PendingRequests& requests, std::span<Container* const> reached,
                          bool has_gets, std::vector<EncodedReply>& replies,
                          TrafficCounter* counter) {
  replies.clear();
  for (Container* var : reached) {
    if (!var->is_retired() && var->receive_buffer.pending_count() > 0)
      serve(*var, replies, counter);
  }
  if (!has_gets) return;

  if (counter != nullptr) counter->travels_by(Method::gets);
  Channel& channel = requests.channel();
  std::vector<EncodedGet> gets = std::exchange(requests.encoded_gets(), {});
  std::ranges::stable_sort(replies, {}, &EncodedReply::reader);
  std::vector<Segment> segments;
  for (const auto& [reader, reply] : replies) {
    if (reader == channel.rank()) {
      load_replies({reader, reply.bytes()}, gets, counter);
    } else {
      segments.push_back({reader, reply.bytes()});
    }
  }
  for (const Segment& message :
       channel
           .exchange("the replies to gets of serialized Vars",
                     {.segments = segments, .follows_flags = flag::has_encoded_gets})
           .messages)
    load_replies(message, gets, counter);
  require_all_answered(gets, channel);
}

}  // namespace bsp::detail
