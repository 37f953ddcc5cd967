#include "runtime/roll_call.hpp"

#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/buffer.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t most_runs = 16;
constexpr std::size_t most_places = 16;

/// "ranks 0..3, 7"
std::string ranks_text(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  std::vector<std::string> runs;
  std::size_t end = 0;
  for (std::size_t first = 0; first < ranks.size() && runs.size() < most_runs; first = end) {
    for (end = first + 1; end < ranks.size() && ranks[end] == ranks[end - 1] + 1;) ++end;
    if (end - first == 2) --end;
    runs.push_back(end - first == 1 ? std::to_string(ranks[first])
                                    : fmt::format("{}..{}", ranks[first], ranks[end - 1]));
  }
  if (end < ranks.size()) runs.push_back(fmt::format("and {} more", ranks.size() - end));
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", fmt::join(runs, ", "));
}

std::vector<int> first_ranks(int count) {
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

}  // namespace

std::string Sighting::packed() const {
  Buffer bytes;
  bytes.push(channel);
  bytes.push(size);
  bytes.push(members.size());
  bytes.append(std::as_bytes(std::span(members)));
  return std::string(as_text(bytes.bytes())) + place;
}

Sighting Sighting::unpack(std::string_view packed) {
  ByteReader reader(text_bytes(packed));
  Sighting sighting{.channel = reader.read<std::uint32_t>(), .size = reader.read<int>()};
  sighting.members.resize(reader.read<std::size_t>());
  for (int& member : sighting.members) member = reader.read<int>();
  sighting.place = as_text(reader.rest());
  return sighting;
}

std::string roll_call_text(const std::map<int, Sighting>& sightings, int rank_count) {
  std::map<std::pair<std::uint32_t, std::string_view>, std::vector<int>> by_place;
  for (const auto& [rank, sighting] : sightings)
    by_place[{sighting.channel, sighting.place}].push_back(rank);
  std::vector<std::vector<int>> crowds;
  crowds.reserve(by_place.size());
  for (auto& [place, ranks] : by_place) crowds.push_back(std::move(ranks));
  std::ranges::sort(crowds);

  std::string text;
  for (const std::vector<int>& ranks :
       std::span(crowds).first(std::min(crowds.size(), most_places))) {
    const Sighting& where = sightings.at(ranks[0]);
    std::vector<int> missing = where.members.empty() ? first_ranks(where.size) : where.members;
    std::erase_if(missing, [&](int rank) {
      const auto found = sightings.find(rank);
      return found != sightings.end() && found->second.channel == where.channel;
    });
    text += fmt::format("\n  {} wait{} in {}", ranks_text(ranks), ranks.size() == 1 ? "s" : "",
                        where.place);
    if (!missing.empty()) text += "; missing: " + ranks_text(missing);
  }
  if (crowds.size() > most_places)
    text += fmt::format("\n  others wait in {} more places", crowds.size() - most_places);

  std::vector<int> unseen = first_ranks(rank_count);
  std::erase_if(unseen, [&](int rank) { return sightings.contains(rank); });
  if (!unseen.empty())
    text +=
        fmt::format("\n  {} {} in no sync", ranks_text(unseen), unseen.size() == 1 ? "is" : "are");
  return text;
}

}  // namespace bsp::detail
