#include "serde/encodings/features.h"

#include "serde/encodings/numbers/running_totals.h"
#include "serde/encodings/strings/encoding.h"

namespace colstash::detail {
namespace {

// The last ids of version 1.
constexpr numbers::Id kLastOldForNumbers = numbers::Id::repeats;
constexpr strings::Id kLastOldForStrings = strings::Id::alphabet;

}  // namespace

std::string feature_name(EncodingId id) {
  if (numbers::Id{id} == numbers::Id::restarts) {
    return message("numbers.", numbers::kRestartsName);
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

}  // namespace colstash::detail
