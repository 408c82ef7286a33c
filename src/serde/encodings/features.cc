#include "serde/encodings/features.h"

#include <algorithm>
#include <vector>

#include "serde/encodings/numbers/running_totals.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/shared.h"

namespace colstash::detail {
namespace {

// The last ids of version 1.
constexpr numbers::Id kLastOldForNumbers = numbers::Id::repeats;
constexpr strings::Id kLastOldForStrings = strings::Id::alphabet;

std::vector<std::string> feature_names(const UsedEncodings& used) {
  std::vector<std::string> names;
  for (std::size_t id = 0; id < used.size(); ++id) {
    if (std::string name = used[id] ? feature_name(static_cast<EncodingId>(id)) : "";
        !name.empty()) {
      names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace

std::string feature_name(EncodingId id) {
  if (numbers::Id{id} == numbers::Id::restarts) {
    return message("numbers.", numbers::kRestartsName);
  }
  if (id == strings::kSharedId) {
    return message("strings.", strings::kSharedName);
  }
  if (const numbers::Id known{id}; known == numbers::Id::mapped || known == numbers::Id::formula) {
    return message("numbers.",
                   known == numbers::Id::mapped ? numbers::kMappedName : numbers::kFormulaName);
  }
  for (const numbers::Encoding* encoding : numbers::all_encodings()) {
    if (encoding->id == numbers::Id{id} && encoding->id > kLastOldForNumbers) {
      return message("numbers.", encoding->name);
    }
  }
  const strings::Encoding* encoding = strings::find_encoding(id);
  return encoding != nullptr && encoding->id > kLastOldForStrings
             ? message("strings.", encoding->name)
             : "";
}

void write_features(Buffer& out, const UsedEncodings& used) {
  const std::vector<std::string> names = feature_names(used);
  write_varint(out, names.size());
  for (const std::string& name : names) {
    write_text(out, name);
  }
}

void check_features(ByteReader& reader) {
  static const std::vector<std::string> kKnown = feature_names(UsedEncodings().set());
  for (std::uint64_t left = reader.varint(); left > 0; --left) {
    if (const std::string_view name = reader.text(); std::ranges::count(kKnown, name) == 0) {
      fail(ErrorCode::unsupported, "the block needs the feature '", name,
           "', which this version of colstash lacks; upgrade it");
    }
  }
}

}  // namespace colstash::detail
