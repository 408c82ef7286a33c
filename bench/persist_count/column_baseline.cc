// Plain columns, written by hand for each workload and laid out as Arrow would lay them out.
#include <cstring>
#include <span>
#include <variant>

#include "baseline.h"
#include "sums.h"

namespace persist_count {
namespace {

// The loops work on copies of these pointers, which can then stay in registers.
struct TextColumn {
  char* text;
  std::uint32_t* offsets;

  void set(std::size_t row, const std::string& value, std::uint32_t& end) const {
    const auto size = static_cast<std::uint32_t>(value.size());
    copy_text(text + end, value.data(), size);
    end += size;
    offsets[row + 1] = end;
  }
  void get(std::size_t row, std::string& value) const {
    assign_text(value, text + offsets[row], offsets[row + 1] - offsets[row]);
  }
};

class TextPages {
 public:
  explicit TextPages(std::size_t rows)
      : text_(rows * kLongestString), offsets_((rows + 1) * sizeof(std::uint32_t)) {}

  TextColumn column() const { return {text_.as<char>(), offsets_.as<std::uint32_t>()}; }
  std::uint64_t bytes(std::size_t rows) const {
    return column().offsets[rows] + ((rows + 1) * sizeof(std::uint32_t));
  }

 private:
  Pages text_;
  Pages offsets_;
};

template <class Workload>
class Columns;

template <>
class Columns<People> {
 public:
  explicit Columns(Rows rows)
      : size_(rows.size()), ids_(size_), ages_(size_ * sizeof(Person::age)) {
    const TextColumn ids = ids_.column();
    auto* ages = ages_.as<std::int32_t>();
    std::uint32_t text_end = 0;
    std::size_t row = 0;
    for (const Person& person : generate<People>(rows)) {
      ids.set(row, person.id, text_end);
      ages[row++] = person.age;
    }
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t bytes() const { return ids_.bytes(size_) + (size_ * sizeof(Person::age)); }
  Sum sum() const { return static_cast<Sum>(sum_of({ages_.as<std::int32_t>(), size_})); }

  template <class Visit>
  void for_each(Visit& visit) const {
    const TextColumn ids = ids_.column();
    const std::span ages(ages_.as<std::int32_t>(), size_);
    alignas(kCacheLine) Person person;
    for (std::size_t row = 0; row < ages.size(); ++row) {
      ids.get(row, person.id);
      person.age = ages[row];
      visit(person);
    }
  }

 private:
  std::size_t size_;
  TextPages ids_;
  Pages ages_;
};

// One array, since the vectors are known to have one length.
template <>
class Columns<Vectors> {
 public:
  explicit Columns(Rows rows) : size_(rows.size()), values_(size_ * kRowBytes) {
    auto* end = values_.as<double>();
    for (const colstash::DenseVector& vector : generate<Vectors>(rows)) {
      std::memcpy(end, vector.values.data(), kRowBytes);
      end += Vectors::kDimension;
    }
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t bytes() const { return size_ * kRowBytes; }
  Sum sum() const { return sum_of({values_.as<double>(), size_ * Vectors::kDimension}); }

  template <class Visit>
  void for_each(Visit& visit) const {
    const auto* next = values_.as<double>();
    colstash::DenseVector vector{std::vector<double>(Vectors::kDimension)};
    for (std::size_t left = size_; left != 0; --left) {
      std::memcpy(vector.values.data(), next, kRowBytes);
      next += Vectors::kDimension;
      visit(vector);
    }
  }

 private:
  static constexpr std::size_t kRowBytes = Vectors::kDimension * sizeof(double);

  std::size_t size_;
  Pages values_;
};

// Cats and dogs share the columns that they have in common.
template <>
class Columns<Pets> {
 public:
  explicit Columns(Rows rows)
      : size_(rows.size()),
        is_cat_(size_),
        names_(size_),
        ages_(size_ * sizeof(Cat::age)),
        indoor_(size_),
        weights_(size_ * sizeof(Dog::weight)) {
    const TextColumn names = names_.column();
    auto* is_cat = is_cat_.as<bool>();
    auto* ages = ages_.as<std::int32_t>();
    auto* indoor = indoor_.as<bool>();
    auto* weights = weights_.as<double>();
    std::uint32_t text_end = 0;
    std::size_t row = 0;
    const auto set_animal = [&](const auto& animal) {
      names.set(row, animal.name, text_end);
      ages[row++] = animal.age;
    };
    for (const Pet& pet : generate<Pets>(rows)) {
      is_cat[row] = std::holds_alternative<Cat>(pet);
      if (const Cat* cat = std::get_if<Cat>(&pet)) {
        set_animal(*cat);
        *indoor++ = cat->indoor;
      } else {
        set_animal(std::get<Dog>(pet));
        *weights++ = std::get<Dog>(pet).weight;
      }
    }
    cats_ = indoor - indoor_.as<bool>();
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t bytes() const {
    return names_.bytes(size_) + (size_ * (sizeof(bool) + sizeof(Cat::age))) +
           (cats_ * sizeof(Cat::indoor)) + ((size_ - cats_) * sizeof(Dog::weight));
  }
  Sum sum() const { return static_cast<Sum>(sum_of({ages_.as<std::int32_t>(), size_})); }

  template <class Visit>
  void for_each(Visit& visit) const {
    const TextColumn names = names_.column();
    const std::span is_cat(is_cat_.as<bool>(), size_);
    const auto* ages = ages_.as<std::int32_t>();
    const auto* indoor = indoor_.as<bool>();
    const auto* weights = weights_.as<double>();
    alignas(kCacheLine) Pet pet;
    for (std::size_t row = 0; row < is_cat.size(); ++row) {
      if (is_cat[row]) {
        Cat& cat = become<Cat>(pet);
        names.get(row, cat.name);
        cat.age = ages[row];
        cat.indoor = *indoor++;
      } else {
        Dog& dog = become<Dog>(pet);
        names.get(row, dog.name);
        dog.age = ages[row];
        dog.weight = *weights++;
      }
      visit(pet);
    }
  }

 private:
  std::size_t size_;
  std::size_t cats_ = 0;
  Pages is_cat_;
  TextPages names_;
  Pages ages_;
  Pages indoor_;
  Pages weights_;
};

}  // namespace

std::unique_ptr<Contender> make_plain_columns(const Plan& plan) {
  return with_workload(plan, [&]<class Workload>(Workload) -> std::unique_ptr<Contender> {
    return std::make_unique<Baseline<Columns<Workload>>>(plan);
  });
}

}  // namespace persist_count
