#include "transport/shm/shm_link.hpp"

#include "core/cpu_hints.hpp"
#include "core/system.hpp"
#include "transport/shm/prefetch.hpp"

namespace bsp::detail {
namespace {

constexpr std::uint32_t link_head_count = 4;
/// Each turn's heads have pages of their own, or the partner's hardware would prefetch the next.
constexpr std::size_t head_page_bytes = 4096;
constexpr std::size_t link_head_bytes = 2 * cache_line_bytes;
constexpr std::uint64_t most_message_bytes = ~std::uint64_t{0} >> 8;

Mapping map_to_read(const SharedHeap::Location& location) {
  auto mapping = SharedFile::map(location.file, location.block, SharedFile::Access::read);
  if (!mapping) throw std::bad_alloc();
  return std::move(*mapping);
}

}  // namespace

std::size_t ShmLink::heads_bytes(std::size_t link_count) {
  return link_head_count * round_up(link_count * link_head_bytes, head_page_bytes);
}

ShmLink::Head& ShmLink::head_in(std::byte* heads, const Address& address, std::uint32_t sequence) {
  const std::size_t turn_bytes = heads_bytes(address.link_count) / link_head_count;
  return reinterpret_cast<Head*>(heads + (sequence % link_head_count * turn_bytes))[address.index];
}

std::byte* ShmLink::body_for(std::size_t size_bytes) {
  constexpr int most_idle_turns = 16;
  Body& body = bodies_[(sent_ + 1) % 2];
  const bool is_idle =
      body.capacity_bytes > Buffer::idle_bytes && size_bytes < body.capacity_bytes / 4;
  body.idle_count = is_idle ? body.idle_count + 1 : 0;
  if (body.idle_count == most_idle_turns) body = {};
  if (size_bytes <= staged_.room.size()) {
    staged_.place = Place::head;
    return staged_.room.data();
  }
  staged_.place = Place::body;
  if (size_bytes <= body.capacity_bytes) return body.block->data();

  // Messages that grow would otherwise take a new block each time.
  const std::size_t capacity_bytes =
      round_up(std::max(size_bytes, body.capacity_bytes + (body.capacity_bytes / 2)), page_bytes());
  body = {};
  body.block = heap_.allocate(capacity_bytes);
  staged_.place = body.block ? Place::new_body : Place::elsewhere;
  if (!body.block) return nullptr;
  body.capacity_bytes = capacity_bytes;
  store(staged_.room.data(), heap_.locate({body.block->data(), capacity_bytes}));
  return body.block->data();
}

std::byte* ShmLink::send_buffer(std::size_t size_bytes) {
  staged_.size_bytes = size_bytes & most_message_bytes;
  return body_for(size_bytes);
}

void ShmLink::send(std::uint32_t signature) {
  Head& head = head_in(own_heads_, own_, ++sent_);
  if (staged_.place == Place::head) {
    copy_short_bytes(head.room.data(), std::span(staged_.room).first(staged_.size_bytes));
  } else if (staged_.place == Place::new_body) {
    head.room = staged_.room;
  }
  head.signature = signature;
  head.size_bytes = staged_.size_bytes;
  head.place = staged_.place;
  head.offers_device_memory = staged_.offers_device_memory;
  std::atomic_ref(head.sequence).store(sent_, std::memory_order_release);
  Head& next = head_in(own_heads_, own_, sent_ + 1);
  prefetch_to_write(&next);
  if (staged_.place == Place::head) prefetch_to_write(&next.room.back());
}

void ShmLink::send_elsewhere(std::uint32_t signature, std::size_t size_bytes) {
  staged_.size_bytes = size_bytes & most_message_bytes;
  staged_.place = Place::elsewhere;
  send(signature);
}

std::optional<ShmLink::Message> ShmLink::receive() {
  if (!partner_heads_) [[unlikely]]
    partner_heads_ = map_to_read(partner_.heads);
  Head& head = head_in(partner_heads_->data(), partner_, received_ + 1);
  if (std::atomic_ref(head.sequence).load(std::memory_order_acquire) != received_ + 1)
    return std::nullopt;
  std::optional<Mapping>& body = partner_bodies_[++received_ % 2];
  partner_offers_device_memory_ = head.offers_device_memory;
  Message message{head.signature, head.size_bytes, nullptr};
  if (head.place == Place::new_body)
    body = map_to_read(load<SharedHeap::Location>(head.room.data()));
  if (head.place == Place::head) {
    message.data = head.room.data();
  } else if (head.place != Place::elsewhere && body) {
    message.data = body->data();
    prefetch_start({message.data, message.size_bytes}, prefetch_to_read);
  }
  // The partner has finished with the message before the one that this rank has just sent. Taking
  // its lines back now overlaps the invalidations with the computation.
  if (const Body& next = bodies_[(sent_ + 1) % 2];
      sent_ == received_ && next.block && staged_.place != Place::head)
    prefetch_start(
        {next.block->data(), std::min<std::size_t>(staged_.size_bytes, next.capacity_bytes)},
        prefetch_to_write);
  return message;
}

}  // namespace bsp::detail
