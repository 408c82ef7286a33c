// A block whose parts are read from a ByteStore on demand.
#include <array>

#include "colstash/inspect.h"
#include "serde/block/block_data.h"
#include "serde/block/charged_buffer.h"
#include "serde/block/error_context.h"
#include "serde/block/validation_record.h"

namespace colstash::detail {
namespace {

// So that what has been read is still in the processor's cache when it is checked.
constexpr std::uint64_t kLongestJoinedRead = std::uint64_t{256} << 10;

// Takes the first parts, as far as they are end to end and within `longest` bytes, but at least
// one.
std::span<const Part> take_neighbours(std::span<const Part>& parts, std::uint64_t longest) {
  std::size_t count = 1;
  while (count < parts.size() && parts[count].offset == parts[count - 1].end() &&
         parts[count].end() - parts[0].offset <= longest) {
    ++count;
  }
  const std::span<const Part> taken = parts.first(count);
  parts = parts.subspan(count);
  return taken;
}

std::uint64_t size_of(std::span<const Part> neighbours) {
  return neighbours.back().end() - neighbours.front().offset;
}

class CheckingReader final : public PartSource {
 public:
  CheckingReader(std::shared_ptr<const ByteStore> bytes, const std::string& name)
      : bytes_(std::move(bytes)), name_(name) {}

  void read(std::span<const Part> parts, std::byte* out) override {
    try {
      while (!parts.empty()) {
        const std::span<const Part> neighbours = take_neighbours(parts, kLongestJoinedRead);
        bytes_->read(neighbours.front().offset, {out, size_of(neighbours)});
        for (const Part& part : neighbours) {
          check_part(part, out);
          out += part.size;
        }
      }
    } catch (const Error& error) {
      rethrow_about(error, name_);
    }
  }

  void will_read(std::span<const Part> parts) override {
    while (!parts.empty()) {
      const std::span<const Part> neighbours = take_neighbours(parts, UINT64_MAX);
      bytes_->will_read(neighbours.front().offset, size_of(neighbours));
    }
  }

 private:
  std::shared_ptr<const ByteStore> bytes_;
  const std::string& name_;
};

/// Returns the version that it claims.
std::uint32_t read_header(const ByteStore& bytes) {
  std::array<std::byte, kHeaderSize> header{};
  bytes.read(0, header);
  return header_version(header);
}

class StoredBlock final : public BlockData {
 public:
  StoredBlock(OpenBytes open, std::string name, Origin origin, Memory memory,
              std::shared_ptr<ValidationRecord> validated)
      : open_(std::move(open)),
        name_(std::move(name)),
        origin_(origin),
        footer_(std::move(memory)),
        validated_(std::move(validated)) {
    try {
      read_footer(*open_());
    } catch (const Error& error) {
      rethrow_about(error, name_);
    }
  }

  Footer footer() const override { return Footer(footer_.buffer.view()); }

  // The file may have been damaged since it was opened; each pass over it looks at its header.
  std::unique_ptr<PartSource> open_parts() const override {
    try {
      std::shared_ptr<const ByteStore> bytes = open_();
      check_header(read_header(*bytes));
      return std::make_unique<CheckingReader>(std::move(bytes), name_);
    } catch (const Error& error) {
      rethrow_about(error, name_);
    }
  }

  bool trusted() const override { return origin_ == Origin::this_process; }
  std::shared_ptr<ValidationRecord> validated() const override { return validated_; }
  std::uint64_t bytes() const override { return footer().file_size(); }
  Memory memory() const override { return footer_.reservation.memory(); }
  std::string name() const override { return name_; }

 private:
  // It is the footer, under its checksum, that tells a newer block from a damaged one. A spill file
  // is begun before its footer is known, and so has the newest header.
  void check_header(std::uint32_t claimed) const {
    require_sound(claimed == footer().version() || (trusted() && claimed == kFormatVersion),
                  "its header is damaged");
  }

  void read_footer(const ByteStore& bytes) {
    const std::uint64_t file_size = bytes.size();
    require_sound(file_size >= kHeaderSize, "it is too short to be a block");
    const std::uint32_t claimed_version = read_header(bytes);
    require_sound(file_size >= kHeaderSize + kTrailerSize, "it is cut short");
    std::array<std::byte, kTrailerSize> trailer{};
    bytes.read(file_size - kTrailerSize, trailer);
    const std::uint64_t size = footer_size(trailer);
    require_sound(size <= file_size - kHeaderSize, "its footer is longer than the file");

    bytes.read(file_size - size, {footer_.buffer.renew(size), size});
    footer_.reservation.trim();
    check_footer_intact(footer_.buffer.view());
    if (validated_ && !validated_->is_about(footer())) {
      validated_.reset();
    }
    if (validated_) {
      validated_->check_footer(footer());
    } else if (!trusted()) {
      check_footer_structure(footer());
    }
    check_header(claimed_version);
    require_sound(footer().file_size() == file_size, "it is not as long as its footer says");
  }

  OpenBytes open_;
  std::string name_;
  Origin origin_;
  ChargedBuffer footer_;
  std::shared_ptr<ValidationRecord> validated_;
};

}  // namespace

std::shared_ptr<const BlockData> open_block_data(OpenBytes open, std::string name, Origin origin,
                                                 Memory memory,
                                                 std::shared_ptr<ValidationRecord> validated) {
  return std::make_shared<StoredBlock>(std::move(open), std::move(name), origin, std::move(memory),
                                       std::move(validated));
}

}  // namespace colstash::detail
