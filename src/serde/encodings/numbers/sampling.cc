#include "serde/encodings/numbers/sampling.h"

#include <algorithm>
#include <cstring>

namespace colstash::detail::numbers {

Sample take_sample(const Input& input, Buffer& storage) {
  constexpr std::size_t kValuesPerWindow = 16 * Sample::kWindow;
  const std::size_t windows = std::clamp<std::size_t>(input.count / kValuesPerWindow, 4, 8);
  Sample sample{input, input.count, &input};
  if (input.count > windows * Sample::kWindow) {
    const std::size_t width = input.type.width;
    const std::size_t stride = input.count / windows;
    sample.count = windows * Sample::kWindow;
    sample.values = storage.renew(sample.count * width);
    for (std::size_t i = 0; i < windows; ++i) {
      // Uneven steps, so that data with a period is not always seen in the same phase.
      const std::size_t jitter = (stride - Sample::kWindow) * ((5 * i + 3) % 8) / 7;
      std::memcpy(advance(storage.data(), i * Sample::kWindow, width),
                  advance(input.values, i * stride + jitter, width), Sample::kWindow * width);
    }
  }
  return sample;
}

Numbers spread_out(const Numbers& numbers, std::size_t count, Tile& storage) {
  if (numbers.count <= count) {
    return numbers;
  }
  const std::size_t stride = numbers.count / count;
  with_lane(numbers.type.width, [&]<class Lane>(Lane) {
    // `start` is `i * numbers.count / count`, without the time of a division.
    const std::size_t excess = numbers.count % count;
    for (std::size_t i = 0, start = 0, remainder = 0; i < count; ++i) {
      const std::size_t jitter = static_cast<std::uint32_t>(i * 0x9E37'79B9) * stride >> 32;
      store(advance(storage.data(), i, sizeof(Lane)),
            load<Lane>(advance(numbers.values, start + jitter, sizeof(Lane))));
      const std::size_t carry = remainder + excess >= count ? 1 : 0;
      start += stride + carry;
      remainder += excess - carry * count;
    }
  });
  return {numbers.type, storage.data(), count};
}

}  // namespace colstash::detail::numbers
