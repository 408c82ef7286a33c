#include "serde/read/segment_reader.h"

#include <utility>

#include "serde/block/validation_record.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/encodings/strings/shared.h"
#include "serde/predict/prediction.h"
#include "serde/read/batch_check.h"
#include "serde/read/shared_decoder.h"

namespace colstash::detail {
namespace {

// Below this, a copy costs a consumer less than keeping the whole block pinned.
constexpr std::size_t kSmallestLoan = std::size_t{32} << 10;

struct OwnedEntries {
  OwnedEntries(Field values, Memory memory, bool charged)
      : reservation(std::move(memory), Reservation::OnRefusal::overdraw),
        field(std::move(values)),
        entries(make_column(field, charged ? &reservation : nullptr)) {}

  Reservation reservation;
  Field field;
  Column entries;
};

// Keeps a block pinned, and its lender informed.
struct Loan {
  std::shared_ptr<const BlockData> block;
  std::shared_ptr<const void> token;
};

Checks checks_for(const BlockData& data, bool validate) {
  if (validate) {
    return Checks::everything;
  }
  return data.trusted() ? Checks::none : Checks::what_is_read;
}

}  // namespace

ReadContext::ReadContext(std::shared_ptr<const BlockData> block, bool validate)
    : data(std::move(block)),
      scratch(data->memory(), Reservation::OnRefusal::overdraw),
      loader(*data),
      checks(checks_for(*data, validate)),
      validated(validate ? nullptr : data->validated()) {}

SegmentReader::SegmentReader(ReadContext& context, const SegmentEntry& entry, const Field& stored,
                             std::optional<Outline> outline)
    : context_(context),
      nodes_(*context.data, context.loader, entry, stored, std::move(outline), context.checks,
             &context.scratch) {}

std::unique_ptr<ColumnReader> SegmentReader::open(const ReadPlan& plan) {
  nodes_.prepare(plan);
  return open_column(plan, nodes_.root(), *this);
}

std::unique_ptr<ColumnReader> SegmentReader::open_and_keep(const ReadPlan& plan) {
  keeps_ = true;
  const bool of_table = plan.step == ReadPlan::Step::only_child && is_table(*plan.stored);
  std::unique_ptr<ColumnReader> reader = of_table ? open_table_column(plan) : open(plan);
  keeps_ = false;
  return reader;
}

// A filter may test every column, so none is looked for from the start of the segment.
std::unique_ptr<ColumnReader> SegmentReader::open_table_column(const ReadPlan& plan) {
  nodes_.prepare(plan);
  if (!columns_) {
    columns_.emplace(nodes_, nodes_.root());
  }
  const ReadPlan& column = plan.children[0];
  return open_column(column, columns_->at(column.source), *this);
}

// Restart points are worth checking only if that will be remembered.
DecodeOptions SegmentReader::decode_options() const {
  return {.scratch = scratch(),
          .untrusted = untrusted(),
          .check_restarts = context_.checks == Checks::everything,
          .check_frames = context_.checks == Checks::everything};
}

template <class Decoder, class Open>
std::shared_ptr<Decoder> SegmentReader::decoder_of(const Node& node, Open open) {
  if (const auto kept = kept_.find(node.field); kept != kept_.end()) {
    return std::static_pointer_cast<Decoder>(kept->second);
  }
  ByteReader reader(node.values);
  DecodeOptions options = decode_options();
  ValidationRecord* validated = node.outline ? context_.validated.get() : nullptr;
  if (validated != nullptr) {
    options.untrusted = !validated->has(node.outline->part().value());
    options.check_restarts = true;
  }
  const predict::Prediction prediction(node, predict::Side::values, options);
  std::shared_ptr<Decoder> decoder = open(reader, prediction.options());
  if (validated != nullptr && options.untrusted) {
    validated->add(node.outline->part().value());
  }
  if (keeps_) {
    kept_.emplace(node.field, decoder);
  }
  return decoder;
}

std::shared_ptr<NumberDecoder> SegmentReader::numbers_of(const Node& node, NumberType type) {
  return decoder_of<NumberDecoder>(node, [&](ByteReader& reader, const DecodeOptions& options) {
    return open_numbers(reader, type, node.valid_rows(), options);
  });
}

std::shared_ptr<StringDecoder> SegmentReader::strings_of(const Node& node) {
  return decoder_of<StringDecoder>(node, [&](ByteReader& reader, DecodeOptions options) {
    options.max_bytes = node.word;
    if (strings::is_shared(node.values)) {
      return open_shared(reader, node.valid_rows(), options, context_);
    }
    options.last_tokens = &context_.last_tokens[node.field];
    return open_strings(reader, node.valid_rows(), options);
  });
}

bool SegmentReader::may_lend(std::size_t bytes) {
  BatchUse* use = context_.use;
  if (!lends_ || use == nullptr || !use->exported) {
    return lends_;
  }
  if (!nodes_.in_place() || bytes < kSmallestLoan) {
    return false;
  }
  if (!use->keeper) {
    if (std::shared_ptr<const void> token = context_.data->lend()) {
      use->keeper = std::make_shared<Loan>(Loan{context_.data, std::move(token)});
    }
  }
  return use->keeper != nullptr;
}

void SegmentReader::read_into_scratch(ColumnReader& reader, const Rows& rows, Column& out) {
  BatchUse* use = std::exchange(context_.use, nullptr);  // a failure ends the batch anyway
  reader.read(rows, out);
  context_.use = use;
}

std::shared_ptr<const Column> SegmentReader::dictionary(const ReadPlan& plan, std::uint64_t id) {
  const bool exported = exports();
  ReadContext::CachedDictionary& cached = context_.dictionaries[&plan];
  if (!cached.entries || cached.id != id || cached.exported != exported) {
    cached.entries.reset();
    const auto read = [&] { return read_entries(plan, id); };
    const bool shared = exported && context_.shared_entries;
    cached = {id, exported, shared ? context_.shared_entries->find(plan, id, read) : read()};
  }
  return cached.entries;
}

std::shared_ptr<Column> SegmentReader::make_entries(const Field& field) const {
  const auto owner = std::make_shared<OwnedEntries>(field, context_.data->memory(), !exports());
  return {owner, &owner->entries};
}

std::shared_ptr<const Column> SegmentReader::read_entries(const ReadPlan& plan, std::uint64_t id) {
  const std::shared_ptr<Column> entries = make_entries(*plan.wanted);
  if (id == kNoDictionary) {
    make_empty(*entries);
    return entries;
  }
  const SegmentEntry entry = dictionary_entry(context_.data->footer(), id);
  SegmentReader segment(context_, entry, *plan.stored);
  segment.lends_ = false;
  segment.open(plan)->read({0, entry.rows}, *entries);
  const bool as_stored = *plan.wanted == *plan.stored;
  BatchCheck{.sizes = true, .size_error = as_stored ? ErrorCode::corrupt : ErrorCode::type_mismatch}
      .run(*entries);
  return entries;
}

SegmentEntry dictionary_entry(const Footer& footer, std::uint64_t id) {
  require_sound(id < footer.dictionary_count() && footer.dictionary(id).size != 0,
                "a column needs a dictionary that the block lacks");
  return footer.dictionary(id);
}

}  // namespace colstash::detail
