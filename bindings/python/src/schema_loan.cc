// Tells whether another library still holds a schema that it was given.
#include <memory>
#include <utility>

#include "capsules.h"
#include "module.h"

namespace colstash::python {
namespace {

class SchemaLoan {
 public:
  /// The same schema, in a new capsule.
  nb::capsule lend(nb::handle capsule) const {
    auto lent = std::make_unique<Lent>(Lent{from_capsule<ArrowSchema>(capsule), token_});
    ArrowSchema schema = *lent->schema;
    schema.private_data = lent.release();
    schema.release = [](ArrowSchema* released) {
      const std::unique_ptr<Lent> returned(static_cast<Lent*>(released->private_data));
      released->release = nullptr;
    };
    return to_capsule(ArrowOwner<ArrowSchema>(&schema));
  }

  bool is_out() const { return token_.use_count() > 1; }

 private:
  struct Lent {
    ArrowOwner<ArrowSchema> schema;
    std::shared_ptr<const bool> token;
  };

  std::shared_ptr<const bool> token_ = std::make_shared<const bool>();
};

}  // namespace

void bind_schema_loan(nb::module_& module) {
  nb::class_<SchemaLoan>(module, "SchemaLoan")
      .def(nb::init<>())
      .def("lend", &SchemaLoan::lend)
      .def("is_out", &SchemaLoan::is_out);
}

}  // namespace colstash::python
