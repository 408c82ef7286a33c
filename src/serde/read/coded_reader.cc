// Reads strings as a dictionary column, with one dictionary for all the rows of a node.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/column/keys.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/strings/distinct.h"
#include "serde/encodings/strings/string_list.h"
#include "serde/read/node_reader.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

using strings::Code;

// Fills `entries` with what `append(ends, bytes)` gives, as a StringDecoder would.
template <class Append>
void fill_entries(Column& entries, std::size_t count, Append append) {
  auto* offsets = buffers_of(entries).offsets.renew<std::uint32_t>(count + 1);
  offsets[0] = 0;
  buffers_of(entries).values.reserve(0);
  append(offsets + 1, buffers_of(entries).values);
  set_size(entries, count);
}

void select_entries(const Strings& values, Positions firsts, Column& entries) {
  fill_entries(entries, firsts.size(), [&](std::uint32_t* ends, Buffer& bytes) {
    strings::append_selected(values, firsts, ends, bytes);
  });
}

class CodedReader final : public NodeReader {
 public:
  CodedReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment), wanted_(*plan.wanted), found_codes_(segment.scratch()) {}

 private:
  void read_values(const Rows& rows, const Rows& values, Column& out) override {
    if (!entries_) {
      open();
    }
    set_dictionary(out, entries_);
    const std::size_t width = value_width(wanted_);
    std::byte* indices = buffers_of(out).values.renew(rows.size() * width);
    if (codes_ == nullptr) {
      std::memset(indices, 0, rows.size() * width);
      return;
    }
    // Null rows are put in among the codes, which are the narrower.
    const bool has_nulls = values.size() != rows.size();
    std::size_t done = 0;
    numbers::for_each_tile(rows.size(), code_width_, [&](std::size_t first, std::size_t count) {
      const Validity validity = has_nulls ? out.validity().subspan(first, count) : Validity();
      const Rows some = values.part(done, has_nulls ? count_valid(validity) : count);
      numbers::Tile codes;
      some.fetch(*codes_, codes.data());
      if (has_nulls) {
        spread_values(codes.data(), code_width_, validity, some.size());
      }
      write_indices(codes.data(), count, width, indices + first * width);
      done += some.size();
    });
  }

  void write_indices(const void* codes, std::size_t count, std::size_t width, void* out) const {
    if (code_width_ <= width) {
      numbers::map_kernels(width).widen(codes, code_width_, count, {0, 1}, out);
    } else {
      numbers::map_kernels(code_width_).narrow(codes, count, {0, 1}, width, out);
    }
  }

  // Not on opening: who owns the entries depends on who the batch is for.
  void open() {
    const std::shared_ptr<Column> entries = segment().make_entries(wanted_.children[0]);
    if (node().valid_rows() == 0) {
      make_empty(*entries);
    } else {
      read_entries(*entries);
    }
    if (entries->size() != 0 && entries->size() - 1 > all_keys(number_type(wanted_)).high) {
      fail(ErrorCode::type_mismatch, "field '", wanted_.name, "' has ", entries->size(),
           " distinct values in one chunk, too many for ", brief_type_text(wanted_));
    }
    entries_ = entries;
  }

  void read_entries(Column& entries) {
    decoder_ = segment().strings_of(node());
    if (const std::optional<CodedStrings> coded = decoder_->coded()) {
      codes_ = coded->codes;
      fill_entries(entries, coded->entries.count, [&](std::uint32_t* ends, Buffer& bytes) {
        strings::append_range(coded->entries, 0, coded->entries.count, ends, bytes);
      });
      return;
    }
    strings::StringList list(segment().scratch());
    const Strings values = list.read(*decoder_, 0, node().valid_rows());
    auto* codes = found_codes_.renew<std::uint32_t>(values.count);
    codes_ = &found_.emplace(Numbers{kUint32, codes, values.count});
    code_width_ = sizeof(*codes);
    strings::Distinct distinct(segment().scratch());
    if (distinct.find(values)) {
      std::ranges::copy(distinct.codes(), codes);
      select_entries(values, distinct.firsts(), entries);
    } else {
      number_by_sorting(values, codes, entries);
    }
  }

  // For more distinct values than a Code can count, or ones whose hashes collide.
  void number_by_sorting(const Strings& values, std::uint32_t* codes, Column& entries) {
    Buffer scratch(segment().scratch());
    const std::span order(scratch.extend<std::uint32_t>(values.count), values.count);
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::sort(order, {}, [&](std::uint32_t position) { return values[position]; });
    std::uint32_t count = 0;
    for (const std::uint32_t position : order) {
      if (count == 0 || values[position] != values[order[count - 1]]) {
        order[count++] = position;
      }
      codes[position] = count - 1;
    }
    select_entries(values, order.first(count), entries);
  }

  const Field& wanted_;
  std::shared_ptr<StringDecoder> decoder_;
  std::shared_ptr<const Column> entries_;
  NumberDecoder* codes_ = nullptr;  // `found_`, or that of `decoder_`; null if they are all 0
  std::size_t code_width_ = sizeof(Code);
  Buffer found_codes_;
  std::optional<numbers::PlainDecoder> found_;
};

}  // namespace

std::unique_ptr<ColumnReader> open_coded(const ReadPlan& plan, const Node& node,
                                         SegmentReader& segment) {
  return std::make_unique<CodedReader>(plan, node, segment);
}

}  // namespace colstash::detail
