#include "transport/mpi/links/mpi_links.hpp"

#include <cerrno>

#include <sched.h>

#include "core/collective_thresholds.hpp"
#include "core/cpu_hints.hpp"
#include "transport/mpi/wrappers/cuda_support.hpp"
#include "transport/mpi/wrappers/mpi_requests.hpp"

namespace bsp::detail {
namespace {

using LinkStage = LinkEnd::Stage;

/// Sizes a buffer for the next message. It gives back memory at the rate at which a World does.
std::byte* room_in(Buffer& buffer, std::size_t size_bytes, std::uint64_t message_number) {
  constexpr std::uint64_t messages_between_trims = 32;
  buffer.clear();
  if (message_number % messages_between_trims == 0) buffer.trim();
  return buffer.extend(size_bytes);
}

/// A message just above MPI's eager limit would wait a round trip for its handshake, so it goes in
/// pieces below that. For a longer one, the copies of further pieces would cost more.
std::uint32_t eager_piece_count(std::size_t size_bytes) {
  constexpr std::size_t header_bytes = 128;
  const std::size_t count = 1 + (size_bytes / (eager_bytes - header_bytes));
  return count > most_eager_pieces || is_clock_simulated() ? 1 : static_cast<std::uint32_t>(count);
}

/// Pieces have tags of their own, so that they never match a message that is cut in another way.
std::uint32_t signature_of_pieces(std::uint32_t signature, std::uint32_t piece_count) {
  return signature + (4 * (piece_count - 1));
}

template <class Span>
Span piece_of(Span message, std::uint32_t piece, std::uint32_t piece_count) {
  return message.first(message.size() * (piece + 1) / piece_count)
      .subspan(message.size() * piece / piece_count);
}

}  // namespace

MpiLinks::MpiLinks(std::vector<int> partners, Setting setting,
                   const std::function<bool(int)>& shares_memory_with)
    : Links(std::move(partners)), setting_(std::move(setting)) {
  free_closed_links();
  state_ = std::make_shared<LinkEnds>(setting_.communicator, setting_.message_limit_bytes);
  ShmLink::Address next{.link_count = static_cast<std::uint64_t>(
                            std::ranges::count_if(Links::partners(), shares_memory_with))};
  if (setting_.heap != nullptr && next.link_count > 0) {
    state_->heads = setting_.heap->allocate(ShmLink::heads_bytes(next.link_count));
    if (state_->heads) {
      next.heads = setting_.heap->locate({state_->heads->data(), 1});
    } else {
      setting_.report_shortage(errno);
    }
  }
  for (const int partner : Links::partners()) {
    state_->ends.emplace_back().rank = partner;
    offers_.push_back({state_->tags.first(), {}});
    if (!shares_memory_with(partner)) continue;
    offers_.back().shm = next;
    ++next.index;
  }
}

void MpiLinks::accept(std::size_t place, Bytes offer) {
  const auto [tags, shm] = load<Offer>(offer.data());
  LinkEnd& end = state_->ends[place];
  end.its_tags = static_cast<int>(tags);
  if (const ShmLink::Address& own = offers_[place].shm;
      own.heads.is_shared() && shm.heads.is_shared())
    end.shm = std::make_unique<ShmLink>(*setting_.heap, state_->heads->data(), own, shm);
}

void MpiLinks::expect(std::size_t place, std::uint32_t signature, std::size_t size_bytes,
                      std::byte* room) {
  LinkEnd& end = state_->ends[place];
  ++end.expected_count;
  end.signature = signature;
  end.expected_bytes = size_bytes;
  end.room = room;
  if (!end.shm && size_bytes != any_size) {
    const std::uint32_t piece_count = eager_piece_count(size_bytes);
    end.signature = signature_of_pieces(signature, piece_count);
    post_receive(end, size_bytes, piece_count);
    return;
  }
  end.stage = end.shm ? LinkStage::read_head : LinkStage::probe;
  polls_mpi_ = polls_mpi_ || !end.shm;
  ++unfinished_count_;
}

void MpiLinks::post_receive(LinkEnd& end, std::size_t size_bytes, std::uint32_t piece_count) {
  const MutableBytes room(
      end.room != nullptr ? end.room : room_in(end.incoming, size_bytes, end.expected_count),
      size_bytes);
  end.received = room;
  for (std::uint32_t piece = 0; piece < piece_count; ++piece) {
    state_->requests.receive(piece_of(room, piece, piece_count), end.rank,
                             expected_tag(end, end.signature), end.room != nullptr);
  }
}

std::byte* MpiLinks::send_buffer(std::size_t place, std::size_t size_bytes) {
  LinkEnd& end = state_->ends[place];
  std::byte* shared = end.shm ? end.shm->send_buffer(size_bytes) : nullptr;
  end.sends_by_mpi = shared == nullptr;
  if (shared != nullptr) return shared;
  if (end.shm) setting_.report_shortage(errno);
  return room_in(end.outgoing, size_bytes, end.sent_count);
}

void MpiLinks::send(std::size_t place, std::uint32_t signature) {
  LinkEnd& end = state_->ends[place];
  ++end.sent_count;
  if (end.shm) end.shm->send(signature);
  if (end.sends_by_mpi) {
    state_->requests.send(end.outgoing.bytes(), end.rank,
                          LinkTags::of_message(end.its_tags, end.sent_count, signature));
  }
}

void MpiLinks::send_sized(std::size_t place, std::uint32_t signature) {
  LinkEnd& end = state_->ends[place];
  if (end.shm) return send(place, signature);
  send_in_pieces(end, signature, end.outgoing.bytes());
}

void MpiLinks::send_in_pieces(LinkEnd& end, std::uint32_t signature, Bytes message) {
  const std::uint32_t piece_count = eager_piece_count(message.size());
  const int tag = LinkTags::of_message(end.its_tags, ++end.sent_count,
                                       signature_of_pieces(signature, piece_count));
  for (std::uint32_t piece = 0; piece < piece_count; ++piece)
    state_->requests.send(piece_of(message, piece, piece_count), end.rank, tag);
}

void MpiLinks::send_lent(std::size_t place, std::uint32_t signature, const LentMessage& message) {
  LinkEnd& end = state_->ends[place];
  if (end.shm && (!message.is_on_device || message.bytes.empty()))
    return Links::send_lent(place, signature, message);
  end.lent = message.owner;
  has_lent_ = true;
  if (!end.shm) return send_in_pieces(end, signature, message.bytes);
  // Inside a node too, only MPI can move it from card to card.
  end.shm->send_elsewhere(signature, message.bytes.size());
  state_->requests.send(message.bytes, end.rank,
                        LinkTags::of_message(end.its_tags, ++end.sent_count, signature));
}

void MpiLinks::offer_device_memory(std::optional<bool> is_cuda_aware) {
  is_cuda_aware_ = !is_clock_simulated() && (is_cuda_aware ? *is_cuda_aware : is_mpi_cuda_aware());
  if (!state_ || !is_cuda_aware_ || (setting_.are_gpus_isolated && !is_cuda_aware)) return;
  for (LinkEnd& end : state_->ends) {
    if (end.shm) end.shm->offer_device_memory();
  }
}

bool MpiLinks::takes_device_memory(std::size_t place) const {
  // A partner without a GPU expects its message in shared memory, and would post no receive for it
  // before its own wait.
  const LinkEnd& end = state_->ends[place];
  return end.shm ? end.shm->do_both_offer_device_memory() : is_cuda_aware_;
}

void MpiLinks::advance(LinkEnd& end, bool blocks) {
  if (end.stage == LinkStage::read_head) {
    const std::optional<ShmLink::Message> message = end.shm->receive();
    if (!message) return;
    if (message->signature != end.signature ||
        (end.expected_bytes != any_size && message->size_bytes != end.expected_bytes)) {
      end.stage = LinkStage::mismatch;
      return;
    }
    if (message->data != nullptr) {
      end.received = {message->data, message->size_bytes};
    } else {
      post_receive(end, message->size_bytes);
    }
  } else if (end.stage == LinkStage::probe) {
    const auto size_bytes =
        state_->requests.probe(end.rank, expected_tag(end, end.signature), blocks);
    if (!size_bytes) return;
    post_receive(end, *size_bytes);
  } else {
    return;
  }
  end.stage = LinkStage::none;
  --unfinished_count_;
}

bool MpiLinks::advance_all(bool blocks) {
  if (unfinished_count_ > 0) {
    for (LinkEnd& end : state_->ends) advance(end, blocks);
  }
  LinkRequests& requests = state_->requests;
  if (!requests.empty() && !requests.complete(blocks)) return false;
  if (unfinished_count_ > 0 || requests.short_sender()) return false;
  // Ranks that are in step never wait long enough to drive the host application's messages.
  constexpr std::uint32_t most_rounds_without_mpi = 1024;
  if (++rounds_without_mpi_ % most_rounds_without_mpi == 0 && !is_clock_simulated()) progress_mpi();
  polls_mpi_ = false;
  if (std::exchange(has_lent_, false)) {
    for (LinkEnd& end : state_->ends) end.lent.reset();
  }
  return true;
}

bool MpiLinks::complete(Wait wait) {
  // Under simulation, polling would advance the simulated clock.
  const bool blocks = wait != Wait::poll && is_clock_simulated();
  if (advance_all(blocks)) return true;
  constexpr int attempts_in_a_while = 2000;
  constexpr int yields_in_a_while = 32;
  const auto calls_mpi = [&] { return polls_mpi_ || !state_->requests.empty(); };
  if (wait != Wait::poll) {
    // MPI yields by itself where that is called for.
    for (int attempt = 0;
         attempt < attempts_in_a_while && (calls_mpi() || !setting_.is_oversubscribed); ++attempt) {
      pause_in_spin();
      if (advance_all(false)) return true;
    }
    for (int attempt = 0; attempt < yields_in_a_while; ++attempt) {
      sched_yield();
      if (advance_all(false)) return true;
    }
  }
  if (!calls_mpi()) progress_mpi();
  return false;
}

void MpiLinks::progress_mpi() const {
  std::ignore = state_->requests.probe(MPI_ANY_SOURCE, static_cast<int>(Tag::never_sent), false);
}

bool MpiLinks::awaits(std::size_t place) {
  const LinkEnd& end = state_->ends[place];
  return end.stage != LinkStage::none || state_->requests.awaits(end.rank);
}

bool MpiLinks::has_other_signature(const LinkEnd& end) const {
  for (std::uint32_t other = 1; other < LinkTags::signature_count; ++other) {
    if (state_->requests.probe(end.rank, expected_tag(end, end.signature + other), false))
      return true;
  }
  return false;
}

std::optional<LinkFault> MpiLinks::fault() {
  using enum LinkFault::Kind;
  if (is_clock_simulated()) return std::nullopt;
  if (const auto rank = state_->requests.short_sender()) return LinkFault{mismatch, *rank};
  // That search takes dozens of probes for each partner.
  constexpr Nanoseconds between_searches = 100'000'000;
  const Nanoseconds time = now();
  const bool seeks_mismatch = time - sought_mismatch_ > between_searches;
  if (seeks_mismatch) sought_mismatch_ = time;
  for (std::size_t place = 0; place < state_->ends.size(); ++place) {
    LinkEnd& end = state_->ends[place];
    if (!awaits(place)) continue;
    if (end.stage == LinkStage::mismatch ||
        (seeks_mismatch && !end.shm && has_other_signature(end)))
      return LinkFault{mismatch, end.rank};
    const CloseNotice* notice = state_->notice_from(end);
    if (notice == nullptr) continue;
    if (notice->failure[0] != 0) return LinkFault{failed, end.rank, notice->failure.data()};
    if (notice->sent_count < end.expected_count) return LinkFault{closed, end.rank};
  }
  return std::nullopt;
}

void MpiLinks::cancel() noexcept {
  if (!state_ || has_mpi_ended()) return;
  state_->requests.cancel();
  for (LinkEnd& end : state_->ends) end.room = nullptr;
}

void MpiLinks::close(std::string_view failure) noexcept {
  if (!state_) return;
  close_links(std::exchange(state_, nullptr), failure);
  setting_.claim.reset();
}

}  // namespace bsp::detail
