// Arrow's PyCapsule interface.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include "colstash/arrow.h"
#include "colstash/error.h"
#include "interpreter.h"

namespace colstash::python {

template <class Struct>
constexpr const char* capsule_name() {
  if constexpr (std::is_same_v<Struct, ArrowSchema>) {
    return "arrow_schema";
  } else if constexpr (std::is_same_v<Struct, ArrowArray>) {
    return "arrow_array";
  } else {
    return "arrow_array_stream";
  }
}

/// Moves the struct out of a capsule. Needs the GIL.
template <class Struct>
ArrowOwner<Struct> from_capsule(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name<Struct>()) == 0) {
    detail::fail(ErrorCode::invalid_argument, "the source gave no capsule named ",
                 capsule_name<Struct>());
  }
  ArrowOwner<Struct> owner(
      static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Struct>())));
  if (!owner) {
    detail::fail(ErrorCode::invalid_argument, "the source's Arrow data was already consumed");
  }
  return owner;
}

/// A capsule that releases the struct unless a consumer moves it out. Needs the GIL.
template <class Struct>
nb::capsule to_capsule(ArrowOwner<Struct> owner) {
  auto moved = std::make_unique<Struct>();
  nb::capsule capsule(moved.get(), capsule_name<Struct>(), [](void* pointer) noexcept {
    const std::unique_ptr<Struct> memory(static_cast<Struct*>(pointer));
    const ArrowOwner<Struct> released(memory.get());
  });
  owner.move_to(moved.release());
  return capsule;
}

/// The schema in a capsule; or nothing, for None. Needs the GIL.
inline std::optional<Schema> schema_from_capsule(nb::handle capsule) {
  if (capsule.is_none()) {
    return std::nullopt;
  }
  return import_schema(*from_capsule<ArrowSchema>(capsule));
}

}  // namespace colstash::python
