// Rows, each with its class and then its fields, as a serializer such as Kryo writes them.
#include <array>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <variant>

#include "baseline.h"

namespace persist_count {
namespace {

using colstash::DenseVector;

// Lengths and class numbers take one byte, as they would as variable-length integers.
struct RowWriter {
  char* end;

  template <class T>
  void write(const T& value) {
    std::memcpy(end, &value, sizeof(T));
    end += sizeof(T);
  }
  void write_text(std::string_view text) {
    write(static_cast<std::uint8_t>(text.size()));
    end = copy_text(end, text.data(), text.size());
  }
};

struct RowReader {
  const char* next;

  const char* take(std::size_t bytes) { return std::exchange(next, next + bytes); }
  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)), sizeof(T));
    return value;
  }
  std::string_view read_text() {
    const auto size = read<std::uint8_t>();
    return {take(size), size};
  }
  void read_text(std::string& text) {
    const std::string_view stored = read_text();
    assign_text(text, stored.data(), stored.size());
  }
};

// The two ways to say which of `kClasses` a row is.

struct ByName {
  template <const auto& kClasses>
  static void write(RowWriter& writer, std::size_t index) {
    writer.write_text(kClasses[index]);
  }

  template <const auto& kClasses>
  static std::size_t read(RowReader& reader) {
    const std::string_view name = reader.read_text();
    for (std::size_t index = 0; index < kClasses.size(); ++index) {
      if (name.size() == kClasses[index].size() &&
          std::memcmp(name.data(), kClasses[index].data(), kClasses[index].size()) == 0) {
        return index;
      }
    }
    throw std::runtime_error("a row has an unknown class name");
  }
};

struct ByNumber {
  template <const auto& kClasses>
  static void write(RowWriter& writer, std::size_t index) {
    writer.write(static_cast<std::uint8_t>(index));
  }

  template <const auto& kClasses>
  static std::size_t read(RowReader& reader) {
    const auto index = reader.read<std::uint8_t>();
    if (index >= kClasses.size()) {
      throw std::runtime_error("a row has an unknown class number");
    }
    return index;
  }
};

// The rows of a workload. summand() reads one field of a row and steps over the rest.
template <class Workload, class Tag>
struct RowFormat;

template <class Tag>
struct RowFormat<People, Tag> {
  static constexpr std::array<std::string_view, 1> kClasses{"Person"};

  static void write(RowWriter& writer, const Person& person) {
    Tag::template write<kClasses>(writer, 0);
    writer.write_text(person.id);
    writer.write(person.age);
  }

  static void read(RowReader& reader, Person& person) {
    Tag::template read<kClasses>(reader);
    reader.read_text(person.id);
    person.age = reader.read<std::int32_t>();
  }

  static std::int64_t summand(RowReader& reader) {
    Tag::template read<kClasses>(reader);
    reader.read_text();
    return reader.read<std::int32_t>();
  }
};

template <class Tag>
struct RowFormat<Vectors, Tag> {
  static constexpr std::array<std::string_view, 1> kClasses{"DenseVector"};

  static void write(RowWriter& writer, const DenseVector& vector) {
    Tag::template write<kClasses>(writer, 0);
    writer.write(static_cast<std::uint8_t>(vector.values.size()));
    const std::size_t bytes = vector.values.size() * sizeof(double);
    std::memcpy(writer.end, vector.values.data(), bytes);
    writer.end += bytes;
  }

  static void read(RowReader& reader, DenseVector& vector) {
    Tag::template read<kClasses>(reader);
    vector.values.resize(reader.read<std::uint8_t>());
    const std::size_t bytes = vector.values.size() * sizeof(double);
    std::memcpy(vector.values.data(), reader.take(bytes), bytes);
  }

  static double summand(RowReader& reader) {
    Tag::template read<kClasses>(reader);
    double total = 0;
    for (auto left = reader.read<std::uint8_t>(); left != 0; --left) {
      total += reader.read<double>();
    }
    return total;
  }
};

template <class Tag>
struct RowFormat<Pets, Tag> {
  static constexpr std::array<std::string_view, 2> kClasses{"Cat", "Dog"};

  static void write(RowWriter& writer, const Pet& pet) {
    if (const Cat* cat = std::get_if<Cat>(&pet)) {
      write_animal<0>(writer, *cat);
      writer.write(cat->indoor);
    } else {
      write_animal<1>(writer, std::get<Dog>(pet));
      writer.write(std::get<Dog>(pet).weight);
    }
  }

  static void read(RowReader& reader, Pet& pet) {
    if (Tag::template read<kClasses>(reader) == 0) {
      Cat& cat = read_animal(reader, become<Cat>(pet));
      cat.indoor = reader.read<bool>();
    } else {
      Dog& dog = read_animal(reader, become<Dog>(pet));
      dog.weight = reader.read<double>();
    }
  }

  static std::int64_t summand(RowReader& reader) {
    const bool is_cat = Tag::template read<kClasses>(reader) == 0;
    reader.read_text();
    const auto age = reader.read<std::int32_t>();
    reader.take(is_cat ? sizeof(bool) : sizeof(double));
    return age;
  }

 private:
  template <std::size_t kIndex, class Animal>
  static void write_animal(RowWriter& writer, const Animal& animal) {
    Tag::template write<kClasses>(writer, kIndex);
    writer.write_text(animal.name);
    writer.write(animal.age);
  }

  template <class Animal>
  static Animal& read_animal(RowReader& reader, Animal& animal) {
    reader.read_text(animal.name);
    animal.age = reader.read<std::int32_t>();
    return animal;
  }
};

template <class Workload, class Tag>
class RowPartition {
 public:
  explicit RowPartition(Rows rows) : size_(rows.size()), pages_(size_ * kLongestRow) {
    RowWriter writer{pages_.as<char>()};
    for (const auto& record : generate<Workload>(rows)) {
      Format::write(writer, record);
    }
    bytes_ = writer.end - pages_.as<char>();
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t bytes() const { return bytes_; }

  template <class Visit>
  void for_each(Visit& visit) const {
    RowReader reader{pages_.as<char>()};
    alignas(kCacheLine) typename Workload::Record record;
    for (std::uint64_t left = size_; left != 0; --left) {
      Format::read(reader, record);
      visit(record);
    }
  }

  Sum sum() const {
    RowReader reader{pages_.as<char>()};
    decltype(Format::summand(reader)) total = 0;
    for (std::uint64_t left = size_; left != 0; --left) {
      total += Format::summand(reader);
    }
    return static_cast<Sum>(total);
  }

 private:
  using Format = RowFormat<Workload, Tag>;

  static constexpr std::size_t kLongestRow =
      kLongestString + (Vectors::kDimension * sizeof(double));

  std::uint64_t size_;
  std::uint64_t bytes_ = 0;
  Pages pages_;
};

template <class Tag>
std::unique_ptr<Contender> make_rows(const Plan& plan) {
  return with_workload(plan, [&]<class Workload>(Workload) -> std::unique_ptr<Contender> {
    return std::make_unique<Baseline<RowPartition<Workload, Tag>>>(plan);
  });
}

}  // namespace

std::unique_ptr<Contender> make_named_rows(const Plan& plan) {
  return make_rows<ByName>(plan);
}

std::unique_ptr<Contender> make_numbered_rows(const Plan& plan) {
  return make_rows<ByNumber>(plan);
}

}  // namespace persist_count
