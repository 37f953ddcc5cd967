#include "distribution/halo_exchange.hpp"

#include <limits>

#include <fmt/format.h>

#include <bsp/distribution/distributed_array.hpp>

#include "collectives/transfer.hpp"
#include "core/collective_thresholds.hpp"

namespace bsp::detail {
namespace {

/// Under BSP_CHECK, ghosts hold this until the wait. It reads as NaN, or as -1 in an integer.
constexpr std::byte unarrived_byte{0xff};

}  // namespace

HaloExchange::HaloExchange(World& world, const Distribution& distribution, const IndexList& needed,
                           const Site& site)
    : world_(&world),
      rank_(world.rank()),
      planned_in_(team_of(world).superstep()),
      owned_count_(local_size_in(world, distribution)) {
  const std::vector<std::size_t> wanted = plan_.borrow(distribution, needed);
  require_agreement(world, distribution);
  std::vector<PartRun> parts;
  for (const Partner& owner : plan_.partners())
    add_part(parts, owner.rank, owner.borrowed.count * sizeof(std::size_t));

  const auto make_room = [&](std::span<const Arrival> sizes) {
    for (const auto& [rank, size_bytes] : sizes) plan_.lend(rank, size_bytes / sizeof(std::size_t));
  };
  const auto connect = [&] {
    plan_.finish();
    std::vector<int> others;
    std::size_t longest = 0;
    for (const Partner& partner : plan_.partners()) {
      if (partner.rank == rank_) continue;
      others.push_back(partner.rank);
      longest = std::max(longest, partner.lent.count);
    }
    links_ =
        std::make_unique<PlannedExchange>(world, std::move(others),
                                          static_cast<std::uint32_t>(std::min<std::size_t>(
                                              longest, std::numeric_limits<std::uint32_t>::max())));
  };
  const TakeSizes take_sizes = make_room;
  const FunctionRef<void()> afterwards = connect;
  transfer(
      team_of(world), {"halo plan", site, &element_type<std::size_t>()},
      {.input = std::as_bytes(std::span(wanted)), .parts = parts, .afterwards = &afterwards},
      [&](std::span<const Share> chunks, std::size_t offset) {
        for (const Share& chunk : chunks)
          copy_unless_in_place(
              std::as_writable_bytes(plan_.lent_to(chunk.first_rank)).data() + offset, chunk.bytes);
      },
      &take_sizes);
}

std::uint32_t HaloExchange::signature() const {
  return (2 * static_cast<std::uint32_t>(operands_.type->signature)) + (is_reverse() ? 1 : 0);
}

Call HaloExchange::prepare(const HaloOperands& operands, const Site& site) {
  using enum HaloOperands::Form;
  const Call call{
      .operation = operands.form == reverse ? Operation("reverse halo") : Operation("halo"),
      .site = site,
      .type = operands.type,
      .plan = planned_in_};
  const std::size_t each = operands.type->size_bytes;
  const std::size_t owned_bytes =
      operands.form == reverse ? operands.to.size() : operands.from.size();
  const std::size_t ghost_bytes =
      operands.form == reverse ? operands.from.size() : operands.to.size();
  const bool is_packed = operands.form == forward_packed;
  if (is_packed && owned_bytes != plan_.lent().size() * each) [[unlikely]] {
    team_of(*world_).throw_usage(fmt::format("a Halo that lends {} elements was given {}",
                                             plan_.lent().size(), owned_bytes / each),
                                 &site);
  }
  if ((!is_packed && owned_bytes != owned_count_ * each) ||
      ghost_bytes != plan_.ghost_count() * each) [[unlikely]] {
    team_of(*world_).throw_usage(
        fmt::format("a Halo for {} owned elements and {} ghosts was given {} and {}", owned_count_,
                    plan_.ghost_count(), is_packed ? owned_count_ : owned_bytes / each,
                    ghost_bytes / each),
        &site);
  }
  links().require_idle(call);
  operands_ = operands;
  if (plan_.is_in_order()) return call;
  slots_.resize(plan_.slot_count() * each);
  if (is_reverse()) plan_.collect(slots_.data(), operands.from.data(), each, operands.accumulator);
  return call;
}

const std::byte* HaloExchange::slots_to_send() const {
  return plan_.is_in_order() ? operands_.from.data() : slots_.data();
}

std::byte* HaloExchange::slots_to_fill() const {
  return plan_.is_in_order() ? operands_.to.data() : slots_.data();
}

void HaloExchange::pack(const Partner& partner, std::byte* to) const {
  if (operands_.form == HaloOperands::Form::forward) {
    partner.lent_list.gather(to, operands_.from.data(), width());
  } else if (is_reverse()) {
    copy_bytes(to, {slots_to_send() + (partner.borrowed.first * width()), sent_bytes(partner)});
  } else {
    copy_bytes(to, operands_.from.subspan(partner.lent.first * width(), sent_bytes(partner)));
  }
}

void HaloExchange::unpack(const Partner& partner, const std::byte* from) const {
  if (is_reverse()) {
    const auto [apply, op] = operands_.accumulator;
    apply(op, operands_.to.data(), plan_.lent().subspan(partner.lent.first, partner.lent.count),
          from);
  } else {
    copy_unless_in_place(slots_to_fill() + (partner.borrowed.first * width()),
                         {from, received_bytes(partner)});
  }
}

void HaloExchange::spread_ghosts() const {
  if (!is_reverse() && !plan_.is_in_order())
    plan_.spread(operands_.to.data(), slots_.data(), width());
}

void HaloExchange::expect_all(Links& links, bool in_place) const {
  std::size_t place = 0;
  for (const Partner& partner : plan_.partners()) {
    if (partner.rank == rank_) continue;
    std::byte* room =
        in_place && !is_reverse() ? slots_to_fill() + (partner.borrowed.first * width()) : nullptr;
    links.expect(place++, signature(), received_bytes(partner), room);
  }
}

void HaloExchange::send_all(Links& links) {
  const Partner* own = nullptr;
  std::size_t place = 0;
  for (const Partner& partner : plan_.partners()) {
    if (partner.rank == rank_) {
      own = &partner;
      continue;
    }
    pack(partner, links.send_buffer(place, sent_bytes(partner)));
    links.send(place++, signature());
  }
  if (own == nullptr) return;
  packed_.resize(sent_bytes(*own));
  pack(*own, packed_.data());
}

void HaloExchange::unpack_all(const Links& links, TrafficCounter* counter) const {
  std::size_t place = 0;
  for (const Partner& partner : plan_.partners()) {
    const bool is_own = partner.rank == rank_;
    unpack(partner, is_own ? packed_.data() : links.received(place++).data());
    if (counter == nullptr) continue;
    if (is_own) counter->kept(sent_bytes(partner));
    counter->sent(partner.rank, sent_bytes(partner));
    counter->received(partner.rank, received_bytes(partner));
  }
  spread_ghosts();
}

void HaloExchange::run(const HaloOperands& operands, const Site& site) {
  const Call call = prepare(operands, site);
  if (links().largest_number() * width() <= longest_halo_in_sync_bytes) return run_in_sync(call);
  Team& team = team_of(*world_);
  links().send(call, [&](Links& links) { send_all(links); });
  // The receives follow the sync, since its gets must not see the new ghosts, nor its puts
  // overwrite them.
  team.collective(call, {}, [&](const ReceivedContributions&) {
    unpack_all(links().receive([&](Links& links) { expect_all(links, true); }), team.counter());
  });
}

void HaloExchange::run_in_sync(const Call& call) {
  Team& team = team_of(*world_);
  std::vector<PartRun>& parts = team.scratch().parts;
  parts.clear();
  packed_.clear();
  for (const Partner& partner : plan_.partners()) {
    pack(partner, packed_.extend(sent_bytes(partner)));
    add_part(parts, partner.rank, sent_bytes(partner));
  }
  if (is_reverse()) arrived_.resize(plan_.lent().size() * width());
  transfer(team, call, {.input = packed_.bytes(), .parts = parts},
           [&](std::span<const Share> chunks, std::size_t offset) {
             for (const Share& chunk : chunks) {
               const Partner& from = *std::ranges::lower_bound(plan_.partners(), chunk.first_rank,
                                                               {}, &Partner::rank);
               std::byte* room = is_reverse() ? arrived_.data() + (from.lent.first * width())
                                              : slots_to_fill() + (from.borrowed.first * width());
               copy_unless_in_place(room + offset, chunk.bytes);
             }
           });
  if (is_reverse()) {
    const auto [apply, op] = operands_.accumulator;
    apply(op, operands_.to.data(), plan_.lent(), arrived_.data());
  }
  spread_ghosts();
}

void HaloExchange::start(const HaloOperands& operands, std::shared_ptr<void> op, const Site& site) {
  const Call call = prepare(operands, site);
  op_ = std::move(op);
  links().start(call, [&](Links& own_links) {
    const bool checks = links().checks();
    // A receive that came first could set a partner's long message going, and MPI's handshake for
    // this rank's own would queue behind all of it.
    send_all(own_links);
    expect_all(own_links, !checks);
    if (!checks) return;
    if (!is_reverse()) std::ranges::fill(operands_.to, unarrived_byte);
    sent_hash_ = hash_of_sent();
  });
}

void HaloExchange::wait() {
  links().wait([&](const Links& own_links, TrafficCounter* counter) {
    if (links().checks()) [[unlikely]]
      require_untouched();
    unpack_all(own_links, counter);
  });
  op_.reset();
}

std::size_t HaloExchange::hash_of_sent() {
  const std::hash<std::string_view> hash;
  if (operands_.form != HaloOperands::Form::forward) return hash(as_text(operands_.from));
  arrived_.clear();
  for (const Partner& partner : plan_.partners())
    pack(partner, arrived_.extend(sent_bytes(partner)));
  return hash(as_text(arrived_.bytes()));
}

void HaloExchange::require_untouched() {
  if (hash_of_sent() != sent_hash_)
    throw UsageError(links().fault(
        "BSP_CHECK: elements that a Halo sends were written between its start and its wait"));
  if (is_reverse()) return;
  const auto touched =
      std::ranges::find_if(operands_.to, [](std::byte byte) { return byte != unarrived_byte; });
  if (touched == operands_.to.end()) return;
  throw UsageError(links().fault(
      fmt::format("BSP_CHECK: ghost {} of a Halo was written between its start and its wait",
                  (touched - operands_.to.begin()) / width())));
}

}  // namespace bsp::detail
