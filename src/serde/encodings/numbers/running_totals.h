// Streams of steps that are read as their running totals: differences, gaps between positions and
// lengths of strings. A long one is wrapped in `restarts`, which adds the sum of each stretch of
// steps, so that a reader can start anywhere. That wrapper is no level of the cascade, and may
// stand only where these functions put it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/derived.h"

namespace colstash::detail::numbers {

inline constexpr std::string_view kRestartsName = "restarts";

/// Appends `steps` as a derived stream. `totals` are their running totals from `start`, as wide.
void write_derived_steps(OwnedLanes steps, const void* totals, std::uint64_t start,
                         const Choice& choice, Buffer& out);
/// The same as a stream, for totals from 0.
void write_steps(const Numbers& steps, const void* totals, const EncodeOptions& options,
                 Buffer& out);

/// The steps, and the sums of their stretches if those are stored.
struct Steps {
  std::unique_ptr<NumberDecoder> values;
  std::unique_ptr<NumberDecoder> sums{};
  /// A stretch has 2^shift steps.
  unsigned shift = 10;
};

Steps open_derived_steps(ByteReader& reader, Shape shape, const DecodeOptions& options);
Steps open_steps(ByteReader& reader, Shape shape, const DecodeOptions& options);

/// Each value is `start` plus the steps up to its own. Lanes wrap.
class RunningTotals : public TiledDecoder {
 public:
  RunningTotals(Shape shape, std::uint64_t start, Steps steps, const DecodeOptions& options);

  void read(std::size_t begin, std::size_t count, void* out) final;
  void gather(Positions positions, void* out) final;
  void match(const NumberPredicate& predicate, std::uint8_t* out) final;
  /// Describes the steps.
  std::string describe() const override;

  NumberDecoder& steps() const { return *steps_.values; }
  /// The value before `position`, in the low bits.
  std::uint64_t before(std::size_t position);
  /// For 32-bit totals that ascend: the first and past-the-last positions of a stretch that holds
  /// the first total of at least `total`, if there is any.
  std::pair<std::size_t, std::size_t> stretch_reaching(std::size_t total);

 private:
  std::size_t point_count() const { return (size() - 1) >> steps_.shift; }
  /// The total before each stretch but the first.
  const OwnedLanes& points();
  OwnedLanes add_up_stretches();
  /// The total before a stretch.
  std::uint64_t point(std::size_t stretch);
  void gather_from_points(Positions batch, void* out);
  /// These are right in as many bits as a lane has.
  void sum_steps(PositionRanges ranges, std::uint64_t* sums);
  std::uint64_t sum_of(std::size_t begin, std::size_t end);
  void jump_near(std::size_t position);

  std::uint64_t start_;
  Steps steps_;
  std::optional<Narrowed> narrowed_;  // of the steps
  bool use_stored_sums_;
  OwnedLanes points_;
  std::size_t next_ = 0;
  std::uint64_t previous_;  // the value before next_
};

}  // namespace colstash::detail::numbers
