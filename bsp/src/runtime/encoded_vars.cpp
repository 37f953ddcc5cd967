#include "runtime/encoded_vars.hpp"

#include <optional>

#include <fmt/format.h>

#include "runtime/engine.hpp"
#include "runtime/wording.hpp"

namespace bsp::detail {
namespace {

struct ReplyHeader {
  std::uint64_t get;
  std::uint64_t size_bytes;
  std::uint64_t payload_bytes;
};

}  // namespace

std::uint64_t EncodedVars::expect(const std::shared_ptr<FutureState>& state, ValueAccess into) {
  gets_.push_back({state, into});
  return gets_.size() - 1;
}

void EncodedVars::serve(Container& var) {
  const ValueAccess& value = var.value;
  std::optional<Encoding> before;
  std::optional<Bytes> last_put;
  Decoder messages(var.mailbox.receive());
  for (std::size_t place = 0; !messages.done(); ++place) {
    ByteReader message(messages.message());
    if (message.read<Request>() == Request::put) {
      last_put = message.rest();
      continue;
    }
    if (!before) before = value.save(value.object);
    auto& [reader, reply] = replies_.emplace_back(var.mailbox.sender(place), Buffer());
    reply.push(
        ReplyHeader{message.read<std::uint64_t>(), before->bytes.size(), before->payload_bytes});
    reply.append(before->bytes);
    if (Flow* flow = engine_.flow()) flow->sent(reader, before->payload_bytes);
  }
  if (last_put) value.load(value.object, *last_put);
}

void EncodedVars::take(int owner, Bytes replies) {
  for (ByteReader reader(replies); !reader.done();) {
    const auto header = reader.read<ReplyHeader>();
    const Bytes bytes = reader.take(header.size_bytes);
    Get& get = gets_[header.get];
    get.is_answered = true;
    if (!get.state.expired()) get.into.load(get.into.object, bytes);
    if (Flow* flow = engine_.flow()) flow->received(owner, header.payload_bytes);
  }
}

void EncodedVars::deliver(std::span<Container* const> reached, bool has_replies) {
  replies_.clear();
  for (Container* var : reached) {
    if (!var->is_retired() && var->mailbox.pending_count() > 0) serve(*var);
  }
  if (!has_replies) return;

  if (Flow* flow = engine_.flow()) flow->travels_by(Method::gets);
  std::ranges::stable_sort(replies_, {}, [](const auto& reply) { return reply.first; });
  std::vector<Piece> pieces;
  for (const auto& [reader, reply] : replies_) {
    if (reader == engine_.rank()) {
      take(reader, reply.bytes());
    } else {
      pieces.push_back({reader, reply.bytes()});
    }
  }
  const Inbound& inbound =
      engine_.channel().exchange("the replies to gets", engine_.step(), {.pieces = pieces});
  for (const auto& [owner, bytes] : inbound.messages) take(owner, bytes);

  for (const Get& get : std::exchange(gets_, {})) {
    const std::shared_ptr<FutureState> state = get.state.lock();
    if (get.is_answered || !state || !state->is_ready) continue;
    state->is_ready = false;
    engine_.throw_usage(
        fmt::format("get from rank {}, which has already destroyed the variable made at {}",
                    state->owner_rank, source_line(state->container_location)));
  }
}

VarHandle::VarHandle(World& world, const ElementType& type, ValueAccess value,
                     std::source_location location)
    : QueueHandle(world, ContainerKind::encoded_var, type, location) {
  container("making").value = value;
}

void VarHandle::put(int rank, const Encoding& value) {
  std::ignore = container_to_reach(rank, "put");
  std::byte* message = send_encoded(rank, 1 + value.bytes.size(), value.payload_bytes);
  copy_bytes(store(message, EncodedVars::Request::put), value.bytes);
}

void VarHandle::put_to_all(const Encoding& value) {
  const int size = container_to_reach(0, "broadcast").engine->size();
  for (int rank = 0; rank < size; ++rank) put(rank, value);
}

void VarHandle::get(int rank, std::shared_ptr<FutureState> state, ValueAccess into) {
  const Container& var = container_to_reach(rank, "get");
  std::byte* message = send_encoded(rank, 1 + sizeof(std::uint64_t), 0);
  store(store(message, EncodedVars::Request::get), var.engine->encoded_vars().expect(state, into));
  var.engine->expect(std::move(state), var, rank);
}

}  // namespace bsp::detail
