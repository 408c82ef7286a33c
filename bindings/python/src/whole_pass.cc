#include "whole_pass.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "capsules.h"
#include "module.h"

namespace colstash::python {
namespace {

// What pyarrow makes of one depends on the types that are registered at the time.
bool has_extension(const Field& field) {
  const auto is_extension = [](const auto& entry) {
    return entry.first.ends_with("ARROW:extension:name");  // the values of runs have a prefix
  };
  return std::ranges::any_of(field.metadata, is_extension) ||
         std::ranges::any_of(field.children, has_extension);
}

struct Contents {
  OwnedArrowSchema schema{};
  std::optional<SchemaKey> key{};
  std::vector<OwnedArrowArray> batches{};
};

Contents read_contents(Scan scan, const Tally& tally, const SchemaKey* known) {
  ArrowScan batches(std::move(scan));
  Contents contents;
  if (known == nullptr || known->schema != batches.schema()) {
    contents.schema = export_schema(batches.schema());
    if (!has_extension(batches.schema())) {
      contents.key = {batches.schema()};
    }
  }
  while (true) {
    OwnedArrowArray batch = batches.next();
    tally.stats->exchange(batches.stats());
    if (!batch) {
      return contents;
    }
    contents.batches.push_back(std::move(batch));
  }
}

}  // namespace

nb::tuple read_whole_pass(Scan scan, const Tally& tally, const SchemaKey* known) {
  Contents contents = without_gil([&] { return read_contents(std::move(scan), tally, known); });
  nb::list batches;
  for (OwnedArrowArray& batch : contents.batches) {
    const nb::capsule capsule = to_capsule(std::move(batch));
    batches.append(nb::make_tuple(capsule, reinterpret_cast<std::uintptr_t>(capsule.data())));
  }
  return nb::make_tuple(
      contents.schema ? nb::object(to_capsule(std::move(contents.schema))) : nb::none(),
      contents.key ? nb::cast(std::move(*contents.key)) : nb::none(), batches);
}

void bind_whole_pass(nb::module_& module) {
  const nb::class_<SchemaKey> key(module, "SchemaKey");
}

}  // namespace colstash::python
