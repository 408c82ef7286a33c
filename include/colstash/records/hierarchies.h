// Class hierarchies, held by std::unique_ptr<Base> or std::shared_ptr<Base>.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "colstash/records/codec.h"
#include "colstash/records/optionals.h"
#include "colstash/records/staging.h"
#include "colstash/records/storable.h"
#include "colstash/records/subclasses.h"
#include "colstash/records/variants.h"

namespace colstash {
namespace detail {

template <class Base>
Hierarchy& hierarchy_of() {
  static Hierarchy& hierarchy = hierarchy_of(typeid(Base));
  return hierarchy;
}

template <class Base, class Derived>
class DerivedReader final : public SubclassReader {
 public:
  void bind(const Column& column) override { reader_.bind(column); }

  void* make(std::size_t row) override {
    if constexpr (requires { reader_.make(row); }) {
      return static_cast<Base*>(new Derived(reader_.make(row)));
    } else {
      // Filled in place, since a class in a hierarchy often cannot be moved.
      auto object = std::make_unique<Derived>();
      reader_.read(row, *object);
      return static_cast<Base*>(object.release());
    }
  }

 private:
  ReaderOf<Derived> reader_;
};

}  // namespace detail

/// Lets a smart pointer to Base be stored and read while it holds a Derived. Call it at any time,
/// from any thread, any number of times. Throws ErrorCode::already_exists if another subclass of
/// Base has the same stored name.
template <class Base, std::derived_from<Base> Derived>
void add_subclass() {
  static_assert(std::has_virtual_destructor_v<Base>,
                "colstash cannot store a class hierarchy without a virtual destructor");
  if constexpr (detail::CheckedCodec<Derived>::kStorable) {
    using Codec = detail::Codec<Derived>;
    detail::add_subclass(detail::hierarchy_of<Base>(),
                         {.type = &typeid(Derived),
                          .name = detail::alternative_name<Derived>(),
                          .describe = &Codec::describe,
                          .write =
                              [](Column& column, const void* object) {
                                Codec::write(column, *static_cast<const Derived*>(object));
                              },
                          .reader = []() -> std::unique_ptr<detail::SubclassReader> {
                            return std::make_unique<detail::DerivedReader<Base, Derived>>();
                          }});
  }
}

namespace detail {

template <SmartPointer T>
  requires std::is_polymorphic_v<typename T::element_type>
struct StandardCodec<T> : CodecBase {
  using Base = std::remove_const_t<typename T::element_type>;

  static constexpr bool leaves_validity() { return false; }
  static constexpr bool can_destroy() { return std::has_virtual_destructor_v<Base>; }

  static Field describe() {
    if constexpr (Declared<Base> && !std::is_abstract_v<Base>) {
      colstash::add_subclass<Base, Base>();
    }
    return hierarchy_field(hierarchy_of<Base>());
  }

  static void write(Column& column, const T& pointer) {
    if (const Base* object = pointer.get()) {
      write_subclass(hierarchy_of<Base>(), column, typeid(*object),
                     dynamic_cast<const void*>(object));
    } else {
      begin_alternative(column, 0);
    }
  }

  struct Reader : UnionRows {
    /// One for each child of the union but the first. Every batch of a scan has the same children.
    std::vector<std::unique_ptr<SubclassReader>> readers;

    void bind(const Column& column) {
      bind_rows(column);
      for (std::size_t index = 1; index < column.children().size(); ++index) {
        const Column& child = column.child(index);
        if (readers.size() < index) {
          readers.push_back(subclass_reader(hierarchy_of<Base>(), child.field().name));
        }
        readers[index - 1]->bind(child);
      }
    }

    void read(std::size_t row, T& pointer) {
      if (tags[row] == 0) {
        pointer.reset();
      } else {
        pointer.reset(static_cast<Base*>(readers[tags[row] - 1]->make(positions[row])));
      }
    }
  };
};

}  // namespace detail
}  // namespace colstash
