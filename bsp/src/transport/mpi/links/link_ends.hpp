#pragma once

#include <array>
#include <memory>
#include <vector>

#include "transport/mpi/links/link_requests.hpp"
#include "transport/mpi/links/link_tags.hpp"
#include "transport/shm/shm_link.hpp"

namespace bsp::detail {

/// The last message on a link, which each end sends once. It is short enough for any MPI to send it
/// eagerly.
struct CloseNotice {
  std::uint64_t sent_count = 0;
  /// Empty unless the sender has failed.
  std::array<char, 1000> failure{};
};

/// One rank's end of a link to one partner.
struct LinkEnd {
  /// What this round still has to do before only MPI's requests are left.
  enum class Stage : std::uint8_t { none, read_head, probe, mismatch };

  int rank = 0;
  /// The partner's LinkTags::first, or 0 before it is known.
  int its_tags = 0;
  /// Null unless the partner shares memory with this rank.
  std::unique_ptr<ShmLink> shm;
  std::uint64_t sent_count = 0;
  std::uint64_t expected_count = 0;

  Stage stage = Stage::none;
  std::uint32_t signature = 0;
  std::size_t expected_bytes = 0;
  std::byte* room = nullptr;
  Bytes received;
  bool sends_by_mpi = false;
  Buffer outgoing;
  Buffer incoming;
  /// See LentMessage::owner.
  std::shared_ptr<const void> lent;

  /// Both are made when they are first needed.
  std::unique_ptr<CloseNotice> own_notice;
  std::unique_ptr<CloseNotice> its_notice;
  MPI_Request notice_send = MPI_REQUEST_NULL;
  MPI_Request notice_receive = MPI_REQUEST_NULL;
};

/// The memory and the requests of one rank's Links. They outlive it until each partner has closed
/// too, since a partner may still be reading this rank's last message.
struct LinkEnds {
  LinkEnds(MPI_Comm handle, std::size_t message_limit_bytes)
      : communicator(handle), requests(handle, message_limit_bytes) {}

  /// The partner's notice, if that has come.
  [[nodiscard]] const CloseNotice* notice_from(LinkEnd& end) const;

  MPI_Comm communicator;
  LinkTags tags;
  LinkRequests requests;
  std::unique_ptr<SharedBlock> heads;
  std::vector<LinkEnd> ends;
};

/// Sends the notices, and keeps `links` until the partners' have come, or MPI ends. Does not wait.
void close_links(const std::shared_ptr<LinkEnds>& links, std::string_view failure) noexcept;
/// Frees the closed links whose partners have closed too.
void free_closed_links();

}  // namespace bsp::detail
