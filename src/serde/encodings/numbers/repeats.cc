// Stretches of values that occurred before, as copies: LZ77 over values rather than bytes. It suits
// tables that list the same keys for every day, place or product.
#include <algorithm>
#include <array>
#include <cstring>

#include "serde/encodings/numbers/derived.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/repeats_decoder.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForLiterals = ~set_of(Id::repeats);
constexpr EncodingSet kForFields = kPackings | set_of(Id::sparse, Id::runs);
constexpr std::size_t kLiteralSlot = 3;
// What a copy costs: its three fields, and 20 ns.
constexpr double kCopyBytes = 6 + bytes_worth(20);

// A copy follows `literals` values, and repeats `length` values from `distance` before.
enum Field : std::size_t { kLiterals, kLength, kDistance };
using Copies = std::array<OwnedLanes, 3>;

// The fewer bits a value takes, the longer a copy must be to pay.
std::size_t shortest_copy(const Input& input) {
  const unsigned bits = bits_for(spread(input.extent(), input.type.width));
  return std::max<std::size_t>(6, 64 / std::max(1U, bits));  // never under 8 bytes
}

// How many values from `later` equal those from `earlier`.
std::size_t common_length(const Numbers& numbers, std::size_t earlier, std::size_t later) {
  const std::size_t width = numbers.type.width;
  const std::byte* left = advance(numbers.values, earlier, width);
  const std::byte* right = advance(numbers.values, later, width);
  const std::size_t most = (numbers.count - later) * width;
  std::size_t same = 0;
  for (; same < most; same += sizeof(std::uint64_t)) {
    const auto differing = load<std::uint64_t>(left + same) ^ load<std::uint64_t>(right + same);
    if (differing != 0) {
      same += static_cast<std::size_t>(std::countr_zero(differing)) / 8;
      break;
    }
  }
  return std::min(same, most) / width;
}

// Probes a few places of the whole stream, since a sample is too short to repeat itself.
double estimate(const Sample& sample, const Choice& /*choice*/, double ceiling) {
  constexpr std::size_t kProbes = 8;
  constexpr std::size_t kEarlyProbes = 3;
  constexpr std::size_t kReach = 32768;
  constexpr double kHeaders = 96;
  // A few probes are a rough guide, and the search for copies is slow.
  constexpr double kCaution = 1.3;
  if (sample.whole == nullptr || sample.population < 2 * Sample::kWindow ||
      ceiling < 4 * kHeaders) {
    return kUnsuited;
  }
  const Numbers& whole = *sample.whole;
  const std::size_t width = whole.type.width;
  const std::size_t length = shortest_copy(sample);
  const double literal_bytes = ceiling / static_cast<double>(whole.count);
  double bytes_per_value = 0;
  bool found_any = false;
  for (std::size_t probe = 0; probe < kProbes; ++probe) {
    if (probe == kEarlyProbes && !found_any) {
      return kUnsuited;
    }
    // From the end, where a repeat is likeliest.
    const std::size_t later = (whole.count - length) * (2 * (kProbes - probe) - 1) / (2 * kProbes);
    const std::size_t first = later - std::min(later, kReach);
    const std::size_t earlier =
        first + find_kernels(width).search(advance(whole.values, first, width), later - first,
                                           advance(whole.values, later, width), length);
    double bytes = literal_bytes;
    if (earlier < later) {
      bytes =
          std::min(bytes, kCopyBytes / static_cast<double>(common_length(whole, earlier, later)));
      found_any = found_any || bytes < literal_bytes;
    }
    bytes_per_value += bytes / kProbes;
  }
  return kHeaders + kCaution * bytes_per_value * static_cast<double>(whole.count);
}

std::size_t hash_stretch(const std::byte* bytes, std::size_t size, unsigned bits) {
  constexpr std::uint64_t kMixer = 0x9E37'79B9'7F4A'7C15;
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  const auto middle = load<std::uint64_t>(bytes + (size - kWord) / 2);
  const auto last = load<std::uint64_t>(bytes + size - kWord);
  const std::uint64_t mixed =
      load<std::uint64_t>(bytes) + std::rotl(middle, 21) + std::rotl(last, 42);
  return ((mixed ^ (mixed >> 32)) * kMixer) >> (64 - bits);
}

// Greedy matching. The last distance is tried too, which picks a copy up again after an odd value.
bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const std::size_t width = input.type.width;
  const std::size_t shortest = shortest_copy(input);
  const unsigned table_bits = std::clamp(bits_for(input.count * width / 16), 6U, 14U);
  Buffer table(choice.scratch);
  auto* latest = table.renew<std::uint32_t>(std::size_t{1} << table_bits);
  std::memset(latest, 0, table.size());

  Copies copies{{{kUint32, choice.scratch}, {kUint32, choice.scratch}, {kUint32, choice.scratch}}};
  OwnedLanes literals(input.type, choice.scratch);
  literals.buffer.reserve(input.count * width);
  // Most candidates fail at their far end, where chance and runs of one value help them least.
  const auto copy_length = [&, bytes = advance(input.values, shortest, width) - 8](
                               std::size_t earlier, std::size_t later) -> std::size_t {
    const bool ends_match =
        load<std::uint64_t>(bytes + earlier * width) == load<std::uint64_t>(bytes + later * width);
    return ends_match ? common_length(input, earlier, later) : 0;
  };
  std::size_t done = 0;
  std::size_t distance = 1;
  for (std::size_t next = 1; next + shortest <= input.count;) {
    std::uint32_t& slot =
        latest[hash_stretch(advance(input.values, next, width), shortest * width, table_bits)];
    const std::size_t earlier = std::exchange(slot, static_cast<std::uint32_t>(next));
    const std::size_t resumed = copy_length(next - distance, next);
    const std::size_t found = copy_length(earlier, next);
    const std::size_t length = std::max(resumed, found);
    if (length < shortest) {
      ++next;
      continue;
    }
    distance = found > resumed ? next - earlier : distance;
    literals.buffer.append(advance(input.values, done, width), (next - done) * width);
    copies[kLiterals].buffer.push(static_cast<std::uint32_t>(next - done));
    copies[kLength].buffer.push(static_cast<std::uint32_t>(length));
    copies[kDistance].buffer.push(static_cast<std::uint32_t>(distance));
    next += length;
    done = next;
  }
  if (done == 0) {
    return false;
  }
  literals.buffer.append(advance(input.values, done, width), (input.count - done) * width);
  table.reset();

  write_varint(out, copies[0].count());
  write_varint(out, literals.count());
  for (std::size_t field = 0; field < copies.size(); ++field) {
    write_derived(std::move(copies[field]), choice.child(field, kForFields), out);
  }
  write_derived(std::move(literals), choice.child(kLiteralSlot, kForLiterals), out);
  return true;
}

}  // namespace

const Encoding kRepeats{Id::repeats, "repeats", fits_lane, 1.2, estimate, encode, open_repeats};

}  // namespace colstash::detail::numbers
