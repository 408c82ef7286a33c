// Pulling the batches of a scan.
#include "arguments.h"
#include "handles.h"
#include "status.h"

using namespace colstash::c_api;

colstash_status colstash_scan_schema(const colstash_scan* scan, ArrowSchema* schema) {
  return guard([&] {
    ArrowSchema& result = output(schema, "schema");
    colstash::export_schema(required(scan, "scan")->batches->schema()).move_to(&result);
  });
}

colstash_status colstash_scan_next(colstash_scan* scan, ArrowArray* batch) {
  return guard([&] {
    ArrowArray& result = output(batch, "batch");
    required(scan, "scan")->batches->next().move_to(&result);
  });
}

colstash_status colstash_scan_stream(colstash_scan* scan, ArrowArrayStream* stream) {
  return guard([&] {
    ArrowArrayStream& result = output(stream, "stream");
    const std::shared_ptr<colstash::ArrowScan> batches = required(scan, "scan")->batches;
    colstash::make_arrow_stream(colstash::export_schema(batches->schema()), [batches] {
      return batches->next();
    }).move_to(&result);
  });
}

colstash_status colstash_scan_get_stats(const colstash_scan* scan, colstash_scan_stats* stats) {
  return guard([&] {
    const colstash::ScanStats now = required(scan, "scan")->batches->stats();
    write_result({0, now.chunks_read, now.chunks_skipped, now.rows}, stats, "stats");
  });
}

void colstash_scan_free(colstash_scan* scan) {
  delete scan;
}
