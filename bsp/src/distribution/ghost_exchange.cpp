#include "distribution/ghost_exchange.hpp"

#include <fmt/format.h>

#include "runtime/superstep/team.hpp"

namespace bsp::detail {

GhostExchange::GhostExchange(World& world, const char* kind)
    : world_(&world), kind_(kind), rank_(world.rank()), planned_in_(team_of(world).superstep()) {}

void GhostExchange::connect(std::vector<int> partners, std::uint32_t number) {
  partners_ = partners;
  if (const auto own = std::ranges::find(partners, rank_); own != partners.end()) {
    own_place_ = own - partners.begin();
    partners.erase(own);
  }
  links_ = std::make_unique<PlannedExchange>(*world_, std::move(partners), number, kind_);
}

void GhostExchange::connect_in_superstep(std::vector<int> partners, const Call& call,
                                         std::string description) {
  Team& team = team_of(*world_);
  team.require_agreement(std::move(description));
  team.collective(call, {}, [&](const ReceivedContributions&) { connect(std::move(partners)); });
}

Call GhostExchange::call_for(bool is_reverse, const ElementType* type, const Site& site) const {
  return {.operation = is_reverse ? Operation("reverse halo") : Operation("halo"),
          .site = site,
          .type = type,
          .plan = planned_in_};
}

void GhostExchange::send_all(Links& links) {
  for (std::size_t place = 0, link = 0; place < partners_.size(); ++place) {
    if (place == own_place_) continue;
    pack(place, links.send_buffer(link, sent_bytes(place)));
    if (received_bytes(place) == Links::any_size) {
      links.send(link++, signature());
    } else {
      links.send_sized(link++, signature());
    }
  }
}

void GhostExchange::expect_all(Links& links, bool in_place) const {
  for (std::size_t place = 0, link = 0; place < partners_.size(); ++place) {
    if (place == own_place_) continue;
    links.expect(link++, signature(), received_bytes(place), in_place ? room(place) : nullptr);
  }
}

void GhostExchange::keep_own(bool may_write_ghosts) {
  if (!own_place_) return;
  is_own_copied_ = may_write_ghosts && copy_own(*own_place_);
  if (is_own_copied_) return;
  own_message_.resize(sent_bytes(*own_place_));
  pack(*own_place_, own_message_.data());
}

void GhostExchange::unpack_all(const Links& links, TrafficCounter* counter) {
  for (std::size_t place = 0, link = 0; place < partners_.size(); ++place) {
    if (place == own_place_) {
      if (!is_own_copied_) unpack(place, own_message_.bytes());
      if (counter != nullptr) counter->kept(sent_bytes(place));
      continue;
    }
    const Bytes message = links.received(link++);
    unpack(place, message);
    if (counter == nullptr) continue;
    counter->sent(partners_[place], sent_bytes(place));
    counter->received(partners_[place], message.size());
  }
  finish();
}

void GhostExchange::run_round_in_sync(const Call& call) {
  Team& team = team_of(*world_);
  links_->send(call, [&](Links& links) {
    send_all(links);
    keep_own(false);
  });
  // The receives follow the sync, since its gets must not see the new ghosts, nor its puts
  // overwrite them.
  team.collective(call, {}, [&](const ReceivedContributions&) {
    unpack_all(links_->receive([&](Links& links) { expect_all(links, true); }), team.counter());
  });
}

void GhostExchange::start_round(const Call& call) {
  links_->start(call, [&](Links& links) {
    const bool checks = links_->checks();
    // A receive that came first could set a partner's long message going, and MPI's handshake for
    // this rank's own would queue behind all of it.
    send_all(links);
    expect_all(links, !checks);
    keep_own(!checks);
    if (!checks) return;
    mark_ghosts();
    sent_hash_ = hash_of_sent();
  });
}

void GhostExchange::wait() {
  links_->wait([&](const Links& links, TrafficCounter* counter) {
    if (links_->checks()) [[unlikely]]
      require_untouched();
    unpack_all(links, counter);
  });
}

std::size_t GhostExchange::hash_of_packed() const {
  Buffer packed;
  for (std::size_t place = 0; place < partners_.size(); ++place)
    pack(place, packed.extend(sent_bytes(place)));
  return std::hash<std::string_view>()(as_text(packed.bytes()));
}

void GhostExchange::require_untouched() {
  if (hash_of_sent() != sent_hash_) {
    throw UsageError(links_->fault(fmt::format(
        "BSP_CHECK: elements that a {} sends were written between its start and its wait", kind_)));
  }
  if (const std::optional<std::string> ghost = written_ghost()) {
    throw UsageError(links_->fault(fmt::format(
        "BSP_CHECK: ghost {} of a {} was written between its start and its wait", *ghost, kind_)));
  }
}

}  // namespace bsp::detail
