#include "json_report.h"

#include <fmt/core.h>

#include "records.h"
#include "summary.h"
#include "values.h"

namespace block_dump {
namespace {

constexpr std::uint64_t kReportVersion = 1;

void write_uses(JsonWriter& json, std::string_view key,
                const std::map<std::string, std::uint64_t>& uses) {
  json.begin_object(key);
  for (const auto& [encoding, chunks] : uses) {
    json.number(encoding, chunks);
  }
  json.end();
}

void write_columns(JsonWriter& json, std::string_view key, std::span<const ColumnTotals> columns) {
  json.begin_array(key);
  for (const ColumnTotals& column : columns) {
    json.begin_object();
    json.text("name", column.field->name);
    json.text("type", colstash::type_text(*column.field));
    json.number("values", column.values);
    json.number("nulls", column.nulls);
    json.number("bytes", column.bytes);
    json.number("plain_bytes", column.plain_bytes);
    json.raw("low", value_of(column.low.value_or(colstash::Scalar()), *column.field).json());
    json.raw("high", value_of(column.high.value_or(colstash::Scalar()), *column.field).json());
    write_uses(json, "encodings", column.encodings);
    write_uses(json, "null_encodings", column.null_encodings);
    write_columns(json, "children", column.children);
    json.end();
  }
  json.end();
}

void write_summary(JsonWriter& json, const Summary& summary) {
  json.number("format_version", summary.format_version);
  json.boolean("homogeneous", summary.mixed_blocks == 0);
  json.number("rows", summary.rows);
  json.number("bytes", summary.bytes);
  json.begin_array("types");
  for (const colstash::RecordType& type : summary.types) {
    json.begin_object();
    json.text("name", type_name(type.field));
    json.text("type", colstash::type_text(type.field));
    json.number("rows", type.rows);
    json.end();
  }
  json.end();
  json.begin_array("blocks");
  for (const BlockSummary& block : summary.blocks) {
    json.begin_object();
    json.text("path", block.path);
    json.number("format_version", block.format_version);
    json.boolean("homogeneous", block.homogeneous);
    json.number("rows", block.rows);
    json.number("bytes", block.bytes);
    json.number("chunk_count", block.chunks);
    json.end();
  }
  json.end();
}

void write_chunks(JsonWriter& json, const Inspector& inspector) {
  json.begin_array("chunks");
  inspector.visit_chunks([&](const std::string& path, std::size_t index,
                             const colstash::ChunkInfo& chunk,
                             std::span<const ColumnTotals> columns) {
    json.begin_object();
    json.text("path", path);
    json.number("chunk", index);
    json.number("rows", chunk.rows);
    json.number("offset", chunk.offset);
    json.number("bytes", chunk.bytes);
    json.text("checksum", fmt::format("{:016x}", chunk.checksum));
    write_columns(json, "columns", columns);
    json.end();
  });
  json.end();
}

void write_problems(JsonWriter& json, const Source& source) {
  json.begin_array("errors");
  for (const Problem& problem : source.problems()) {
    json.begin_object();
    json.text("path", problem.path);
    json.raw("chunk", problem.chunk ? std::to_string(*problem.chunk) : "null");
    json.text("message", problem.message);
    json.end();
  }
  json.end();
}

}  // namespace

JsonReport::JsonReport(Output& output) : json_(output) {
  json_.begin_object();
  json_.number("version", kReportVersion);
  json_.begin_array("sources");
}

void JsonReport::add(Source& source, const Options& options) {
  std::optional<Inspector> inspector;
  if (source.is_open()) {
    inspector.emplace(source, options.columns);
  }
  json_.begin_object();
  json_.text("path", source.path());
  if (inspector) {
    json_.text("kind", source.is_dataset() ? "dataset" : "block");
    if (const colstash::Manifest* manifest = source.manifest()) {
      json_.number("manifest_version", manifest->version);
    }
    json_.text("schema", colstash::type_text(source.schema()));
    write_summary(json_, Summary(source));
    write_columns(json_, "columns", inspector->totals());
    if (options.chunks) {
      write_chunks(json_, *inspector);
    }
    if (options.records) {
      json_.begin_array("records");
      visit_json_records(source, options,
                         [&](const std::string& record) { json_.raw({}, record); });
      json_.end();
    }
  }
  json_.boolean("verified", options.verify && source.problems().empty());
  write_problems(json_, source);
  json_.end();
}

void JsonReport::finish(bool ok) {
  json_.end();
  json_.boolean("ok", ok);
  json_.finish();
}

}  // namespace block_dump
