// Sources described for a script. Keys may be added, but never renamed or removed.
#pragma once

#include "json_writer.h"
#include "options.h"
#include "source.h"

namespace block_dump {

class JsonReport {
 public:
  explicit JsonReport(Output& output);

  /// Throws UsageError before it prints anything.
  void add(Source& source, const Options& options);
  void finish(bool ok);

 private:
  JsonWriter json_;
};

}  // namespace block_dump
