#include "scan_pass.h"

#include "capsules.h"
#include "module.h"

namespace colstash::python {
namespace {

class Pass {
 public:
  Pass(Scan scan, Tally tally, const Failure* failure, nb::handle owner)
      : owner_(owner), tally_(std::move(tally)), scan_(std::in_place, ArrowScan(std::move(scan))) {
    if (failure != nullptr) {
      failure_ = *failure;
    }
  }

  OwnedArrowSchema schema() const { return export_schema((*scan_)->schema()); }

  // The stream does not call this again once it has returned nothing or thrown, and a consumer may
  // keep the stream long after that. So the scan's pins and threads are given up at once.
  OwnedArrowArray next() {
    const GilReleased released;
    if (!scan_) {
      return {};
    }
    try {
      OwnedArrowArray batch = (*scan_)->next();
      tally_.stats->exchange((*scan_)->stats());
      if (!batch) {
        scan_.reset();
      }
      return batch;
    } catch (const PythonException& error) {
      give_up();
      // The stream would otherwise keep the exception, whose frames may refer to its reader.
      detail::fail(ErrorCode::io, error.what());
    } catch (...) {
      give_up();
      throw;
    }
  }

 private:
  void give_up() {
    if (failure_) {
      failure_->exception->exchange(std::current_exception());
    }
    scan_.reset();
  }

  SharedObject owner_;  // outlives scan_, whose threads may be running the owner's function
  Tally tally_;
  std::optional<Failure> failure_;
  std::optional<Owned<ArrowScan>> scan_;
};

}  // namespace

nb::capsule export_pass(Scan scan, const Tally& tally, const Failure* failure, nb::handle owner) {
  const auto pass = std::make_shared<Pass>(std::move(scan), tally, failure, owner);
  return to_capsule(make_arrow_stream(pass->schema(), [pass] { return pass->next(); }));
}

void bind_scan_pass(nb::module_& module) {
  nb::class_<Tally>(module, "Tally").def(nb::init<>()).def("read", [](const Tally& tally) {
    const ScanStats stats = tally.stats->get();
    nb::dict figures;
    figures["chunks_read"] = stats.chunks_read;
    figures["chunks_skipped"] = stats.chunks_skipped;
    figures["rows"] = stats.rows;
    return figures;
  });

  nb::class_<Failure>(module, "Failure")
      .def(nb::init<>())
      .def("raise_if_set", [](const Failure& failure) {
        if (const std::exception_ptr exception = failure.exception->exchange(nullptr)) {
          std::rethrow_exception(exception);
        }
      });
}

}  // namespace colstash::python
