#include "serde/encodings/strings/shared.h"

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/bounds.h"
#include "serde/encodings/strings/choose.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {
namespace {

constexpr IdSet kQuickToFetch{Id::plain,           Id::constant, Id::fixed_length,
                              Id::variable_length, Id::alphabet, Id::tokens};

}  // namespace

void encode_for_fetching(const Strings& strings, const EncodeOptions& options, Buffer& out) {
  write_strings(strings, kQuickToFetch, options, out);
}

bool is_quick_to_fetch(Bytes stream) {
  const Encoding* encoding =
      stream.empty() ? nullptr : find_encoding(load<EncodingId>(stream.data()));
  return encoding != nullptr && kQuickToFetch.contains(encoding->id);
}

StringBounds encode_shared(const Strings& strings, const SharedCodes& shared,
                           const EncodeOptions& options, Buffer& out) {
  Buffer all_codes(options.scratch);
  Buffer staying(options.scratch);
  auto* codes = all_codes.extend<std::uint32_t>(strings.count);
  const auto* next = shared.codes.data<std::uint32_t>();
  for (std::uint32_t i = 0; i < strings.count; ++i) {
    codes[i] = strings[i].size() >= kShortestShared ? *next++ : 0;
    if (codes[i] == 0) {
      staying.push(i);
    }
  }
  const Positions own = staying.view<std::uint32_t>();

  write_stream(out, kSharedId, [&] {
    write_varint(out, shared.segments.size());
    std::uint64_t lowest = 0;
    for (const std::uint64_t id : shared.segments) {
      write_varint(out, id - lowest);
      lowest = id + 1;
    }
    write_varint(out, own.size());
    EncodeOptions for_codes = options;
    for_codes.history = nullptr;
    encode_numbers({kUint32, codes, strings.count}, for_codes, out);
    if (!own.empty()) {
      StringList values(options.scratch);
      encode_strings(values.select(strings, own), options, out);
    }
  });
  note_use(options.used, kSharedId);
  return bounds_of(strings);
}

std::vector<std::uint64_t> read_shared_segments(ByteReader& payload) {
  std::vector<std::uint64_t> ids;
  std::uint64_t lowest = 0;
  for (std::uint64_t left = payload.varint(); left > 0; --left) {
    const std::uint64_t id = lowest + payload.varint();
    require_sound(ids.empty() || id > ids.back(), "the segments of shared values are out of order");
    ids.push_back(id);
    lowest = id + 1;
  }
  return ids;
}

}  // namespace colstash::detail::strings
