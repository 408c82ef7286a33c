#include "serde/write/predicted_fields.h"

#include <algorithm>
#include <cstring>

#include "serde/predict/predictor.h"

namespace colstash::detail {
namespace {

void move_back(NodeSummary& node, std::uint64_t bytes) {
  node.part.value().offset -= bytes;
  for (NodeSummary& child : node.children) {
    move_back(child, bytes);
  }
}

// Puts smaller streams in the place of others, from first to last, and closes the gaps.
class Compactor {
 public:
  explicit Compactor(Buffer& out) : out_(out) {}

  std::size_t saved() const { return read_ - write_; }

  // The node's header must not have been passed yet.
  void shrink_node(std::size_t offset, std::size_t bytes) {
    auto header = load<NodeHeader>(out_.data() + offset);
    header.size -= bytes;
    store(out_.data() + offset, header);
  }

  void replace(Bytes old, Bytes replacement) {
    keep_until(static_cast<std::size_t>(old.data() - out_.data()));
    std::memcpy(out_.data() + write_, replacement.data(), replacement.size());
    read_ += old.size();
    write_ += replacement.size();
  }

  void finish() {
    keep_until(out_.size());
    out_.resize(write_);
  }

 private:
  void keep_until(std::size_t end) {
    if (saved() != 0) {
      std::memmove(out_.data() + write_, out_.data() + read_, end - read_);
    }
    write_ += end - read_;
    read_ = end;
  }

  Buffer& out_;
  std::size_t read_ = 0;
  std::size_t write_ = 0;
};

void add_sources(const predict::Replacement& replacement, std::vector<std::size_t>& sources) {
  for (const predict::StreamName source : replacement.sources) {
    if (std::ranges::count(sources, source.field) == 0) {
      sources.push_back(source.field);
    }
  }
}

void replace_streams(std::span<const Node> fields, std::span<const predict::Replacement> rest,
                     std::span<NodeSummary> summaries, Buffer& out) {
  Compactor compactor(out);
  for (std::size_t field = 0; field < fields.size(); ++field) {
    const auto old_stream = [&](const predict::Replacement& replacement) {
      const bool nulls = replacement.target.side == predict::Side::nulls;
      return nulls ? fields[field].null_mask : fields[field].values;
    };
    const auto end = std::ranges::find_if(
        rest, [&](const predict::Replacement& next) { return next.target.field != field; });
    const std::span own(rest.begin(), end);
    rest = rest.subspan(own.size());

    NodeSummary& summary = summaries[field];
    Part& part = summary.part.value();
    for (const predict::Replacement& replacement : own) {
      const std::size_t saving = old_stream(replacement).size() - replacement.stream.size();
      compactor.shrink_node(part.offset, saving);
      part.size -= saving;
      add_sources(replacement, summary.sources);
    }
    part.offset -= compactor.saved();
    for (const predict::Replacement& replacement : own) {
      compactor.replace(old_stream(replacement), replacement.stream.view());
    }
    for (NodeSummary& child : summary.children) {
      move_back(child, compactor.saved());
    }
  }
  compactor.finish();
}

}  // namespace

void write_predictions(const Field& record, std::span<NodeSummary> summaries,
                       predict::History& history, UsedEncodings& used, Buffer& out) {
  if (summaries.size() < 2 || summaries[0].rows < predict::kFewestRows) {
    return;
  }
  ByteReader reader(out.view().subspan(summaries[0].part.value().offset));
  std::vector<Node> fields;
  fields.reserve(summaries.size());
  for (const Field& field : record.children) {
    fields.push_back(Node::read(reader, field));
  }

  const std::vector<predict::Replacement> replacements =
      predict::predict_fields(fields, history, out.reservation(), used);
  if (!replacements.empty()) {
    replace_streams(fields, replacements, summaries, out);
  }
}

}  // namespace colstash::detail
