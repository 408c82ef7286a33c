#include "blockstore/jobs/stage.h"

#include <algorithm>
#include <cerrno>
#include <limits>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/disk/paths.h"
#include "blockstore/jobs/digest.h"
#include "blockstore/jobs/input_files.h"
#include "blockstore/read/snapshot.h"
#include "blockstore/saved/file_names.h"
#include "serde/schema/schema_codec.h"

namespace colstash::detail {
namespace {

using Kind = Source::Kind;

std::uint64_t key_of_version_1(const std::string& name, std::optional<std::size_t> partitions,
                               const StageOptions& options) {
  Buffer identity;
  write_text(identity, name);
  write_text(identity, options.version);
  identity.push(partitions.has_value());
  write_varint(identity, partitions.value_or(0));
  if (options.schema) {
    write_schema(identity, *options.schema);
  }
  return std::max<std::uint64_t>(checksum(identity.view()), 1);
}

Dependence dependence_of(const StageShape& shape, const StageOptions& options) {
  if (options.inputs.list()) {
    return Dependence::named;
  }
  if (shape.items == nullptr) {
    return Dependence::earlier;
  }
  const bool code_is_seen = options.version.empty() && !options.fingerprint.empty();
  return code_is_seen ? Dependence::read_unseen : Dependence::read;
}

std::uint64_t partitions_source(const Stage& stage) {
  if (stage.items != nullptr) {
    return std::numeric_limits<std::uint64_t>::max();
  }
  return stage.partitions ? *stage.partitions + 1 : 0;
}

Sources own_sources(const Stage& stage, const StageOptions& options) {
  Buffer type;
  if (options.schema) {
    write_schema(type, *options.schema);
  }
  Sources sources = {{Kind::version, "", {Digest().add(stage.name).add(options.version).value()}},
                     {Kind::partitions, "", {partitions_source(stage)}},
                     {Kind::type, "", {checksum(type.view())}}};
  for (const auto& [part, text] : options.fingerprint) {
    sources.insert({Kind::code, part, {Digest().add(text).value()}});
  }
  if (const auto types = stage.items != nullptr ? stage.items->types() : std::nullopt) {
    sources.insert({Kind::code, "the schema of the dataset that it maps over", {*types}});
  }
  return sources;
}

Outcome get_to_know(const Dataset& dataset, KnownDatasets& known, const Control& control) {
  const Dataset now = snapshot_of(dataset);
  const std::size_t partitions = view_of(now).partitions;
  if (const auto found = known.find(state_of(dataset)); found && found->partitions == partitions) {
    return found->outcome;
  }
  const Outcome outcome{contents_of_rows(now, control)};
  if (!state_of(dataset)->loose) {  // or a put may change it
    known.add(state_of(dataset), {outcome, partitions});
  }
  return outcome;
}

Source file_source(const Stage& stage, const std::string& given) {
  std::string path = input_path(given);
  const std::optional<std::uint64_t> digest = file_digest(path, parent_path(stage.directory));
  if (!digest) {
    throw Error(ErrorCode::not_found,
                message("the input ", path, " of stage '", stage.name, "' does not exist"), ENOENT);
  }
  return {Kind::file, std::move(path), {*digest}};
}

void add_inputs(Stage& stage, const StageOptions& options, KnownDatasets& known) {
  std::vector<Source> inputs;
  for (const StageInputs::Input& input : *options.inputs.list()) {
    Source source;
    bool as_in_version_1 = false;
    if (const auto* dataset = std::get_if<Dataset>(&input)) {
      const Outcome outcome = get_to_know(*dataset, known, options.control);
      source = {Kind::dataset, dataset->name(), outcome.contents};
      as_in_version_1 = outcome.as_in_version_1;
    } else {
      source = file_source(stage, std::get<std::string>(input));
    }
    if (!as_in_version_1) {
      stage.change_since_version_1 = message("its checkpoint has no record of ", source.name);
    }
    inputs.push_back(std::move(source));
  }
  stage.name_inputs(inputs);
}

}  // namespace

Stage::Stage(const std::string& job_directory, std::string stage_name, const StageShape& shape,
             const StageOptions& options, KnownDatasets& known)
    : name(std::move(stage_name)),
      directory(join_path(job_directory, stage_directory_name(name))),
      partitions(shape.items != nullptr ? shape.items->numbers().size() : shape.partitions),
      items(shape.items),
      description(shape.description),
      dependence(dependence_of(shape, options)),
      digest_of_file([job_directory](const std::string& path) {
        return file_digest(path, job_directory).value_or(kNoFile);
      }),
      key_in_version_1(key_of_version_1(name, partitions, options)) {
  if (name.empty()) {
    fail(ErrorCode::invalid_argument, "the name of a stage is empty");
  }
  declared = own_sources(*this, options);
  if (dependence == Dependence::named) {
    add_inputs(*this, options, known);
  }
}

void Stage::name_inputs(const std::vector<Source>& inputs) {
  dependence = Dependence::named;
  Digest rows;
  Digest cuts;
  for (const Source& input : inputs) {
    rows.add(input.contents.rows);
    cuts.add(input.contents.cuts);
    declared.insert(input);
  }
  declared.insert({Kind::input_list, "", {rows.value(), cuts.value()}});
}

std::vector<std::uint64_t> Stage::item_numbers() const {
  return items != nullptr ? items->numbers() : std::vector<std::uint64_t>();
}

std::optional<std::size_t> Stage::partition_in(std::string_view file) const {
  const std::optional<std::size_t> number = partition_of(file);
  if (number && items != nullptr) {
    return items->position_of(*number);
  }
  return number < partitions ? number : std::nullopt;
}

}  // namespace colstash::detail
