#include "colstash/store_options.h"

#include <array>

namespace colstash {
namespace {

constexpr std::array<std::string_view, 3> kLevelNames{"memory_only", "memory_and_disk",
                                                      "disk_only"};

[[noreturn]] void fail_unknown_level(std::string_view given) {
  detail::fail(ErrorCode::invalid_argument, "there is no level '", given,
               "'; use memory_only, memory_and_disk or disk_only");
}

}  // namespace

Level parse_level(std::string_view text) {
  for (std::size_t number = 0; number < kLevelNames.size(); ++number) {
    if (text == kLevelNames[number]) {
      return static_cast<Level>(number);
    }
  }
  fail_unknown_level(text);
}

std::string_view level_name(Level level) {
  const auto number = static_cast<std::size_t>(level);
  if (number >= kLevelNames.size()) {
    fail_unknown_level(std::to_string(static_cast<int>(level)));
  }
  return kLevelNames[number];
}

}  // namespace colstash
