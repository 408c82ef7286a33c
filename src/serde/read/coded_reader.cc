// Reads strings as a dictionary column, with one dictionary for all the rows of a node.
#include <algorithm>
#include <numeric>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/column/keys.h"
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
      : NodeReader(node, segment),
        wanted_(*plan.wanted),
        found_codes_(segment.scratch()),
        tile_(segment.scratch()) {}

 private:
  void read_values(const Rows& rows, const Rows& values, Column& out) override {
    if (!entries_) {
      open();
    }
    set_dictionary(out, entries_);
    const std::size_t width = value_width(wanted_);
    std::byte* indices = buffers_of(out).values.renew(rows.size() * width);
    numbers::with_lane(width, [&]<class Index>(Index /*type*/) {
      write_indices(values, reinterpret_cast<Index*>(indices));
    });
    if (values.size() != rows.size()) {
      spread_values(indices, width, out.validity(), values.size());
    }
  }

  template <class Index>
  void write_indices(const Rows& values, Index* out) {
    if (stored_codes_ != nullptr) {
      return decode_indices(values, out);
    }
    const auto* found = found_codes_.data<std::uint32_t>();
    for (std::size_t i = 0; i < values.size(); ++i) {
      out[i] = found == nullptr ? Index{0} : static_cast<Index>(found[values[i]]);
    }
  }

  template <class Index>
  void decode_indices(const Rows& values, Index* out) {
    constexpr std::size_t kCodesAtOnce = 4096;
    for (std::size_t done = 0; done < values.size(); done += kCodesAtOnce) {
      const Rows part = values.part(done, std::min(kCodesAtOnce, values.size() - done));
      Code* codes = tile_.renew<Code>(part.size());
      if (part.is_range()) {
        stored_codes_->read(part[0], part.size(), codes);
      } else {
        stored_codes_->gather(part.list(), codes);
      }
      std::transform(codes, codes + part.size(), out + done,
                     [](Code code) { return static_cast<Index>(code); });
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
      stored_codes_ = coded->codes;
      fill_entries(entries, coded->entries.count, [&](std::uint32_t* ends, Buffer& bytes) {
        strings::append_range(coded->entries, 0, coded->entries.count, ends, bytes);
      });
      return;
    }
    strings::StringList list(segment().scratch());
    const Strings values = list.read(*decoder_, 0, node().valid_rows());
    auto* codes = found_codes_.renew<std::uint32_t>(values.count);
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
  // The codes of the node's values are in one of these; or, with neither, are all 0.
  NumberDecoder* stored_codes_ = nullptr;  // belongs to `decoder_`
  Buffer found_codes_;
  Buffer tile_;
};

}  // namespace

std::unique_ptr<ColumnReader> open_coded(const ReadPlan& plan, const Node& node,
                                         SegmentReader& segment) {
  return std::make_unique<CodedReader>(plan, node, segment);
}

}  // namespace colstash::detail
