#include "serde/column/slice.h"

#include <algorithm>
#include <cstring>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"

namespace colstash::detail {
namespace {

// The export of these rearranges their values anyway.
bool is_rearranged(const Field& field) {
  return field.run_end_type || layout_of(field.type) == Layout::alternatives ||
         field.type == Type::string_view || field.type == Type::binary_view;
}

void slice_validity(const Column& source, std::size_t begin, std::size_t count, Column& out) {
  const std::span<const std::uint8_t> flags = source.validity();
  if (!flags.empty() && std::memchr(&flags[begin], 0, count) != nullptr) {
    buffers_of(out).validity.append(&flags[begin], count);
  }
}

void slice_variable(const Column& source, std::size_t begin, std::size_t count, bool lend_text,
                    Column& out) {
  const std::span<const std::uint32_t> offsets = source.offsets().subspan(begin, count + 1);
  const std::uint32_t first = offsets.front();
  const std::uint32_t size = offsets.back() - first;
  std::ranges::transform(offsets, buffers_of(out).offsets.renew<std::uint32_t>(count + 1),
                         [first](std::uint32_t offset) { return offset - first; });
  if (source.layout() == Layout::list) {
    slice_rows(source.child(0), first, size, lend_text, out.child(0));
  } else if (lend_text && size != 0) {
    buffers_of(out).lent = source.data() + first;
  } else {
    buffers_of(out).values.append(source.data() + first, size);
  }
}

}  // namespace

void slice_rows(const Column& source, std::size_t begin, std::size_t count, bool lend_text,
                Column& out) {
  if (count == 0 || is_rearranged(source.field())) {
    make_empty(out);
    append_rows(source, begin, count, out);
    return;
  }
  clear_rows(out);
  slice_validity(source, begin, count, out);
  set_size(out, count);
  set_dictionary(out, source.dictionary());
  if (source.layout() == Layout::bytes || source.layout() == Layout::list) {
    slice_variable(source, begin, count, lend_text, out);
  } else if (source.layout() == Layout::record) {
    for (std::size_t index = 0; index < source.children().size(); ++index) {
      slice_rows(source.child(index), begin, count, lend_text, out.child(index));
    }
  } else if (source.layout() != Layout::null) {
    buffers_of(out).lent = source.data() + begin * value_width(source.field());
  }
}

}  // namespace colstash::detail
