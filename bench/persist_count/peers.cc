// What a C++ program would use instead: a std::vector of its records, or cereal's binary archive.
#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <istream>
#include <ostream>
#include <streambuf>
#include <vector>

#include "baseline.h"
#include "sums.h"

namespace cereal {

template <class Archive>
void serialize(Archive& archive, persist_count::Person& person) {
  archive(person.id, person.age);
}

template <class Archive>
void serialize(Archive& archive, persist_count::Cat& cat) {
  archive(cat.name, cat.age, cat.indoor);
}

template <class Archive>
void serialize(Archive& archive, persist_count::Dog& dog) {
  archive(dog.name, dog.age, dog.weight);
}

template <class Archive>
void serialize(Archive& archive, colstash::DenseVector& vector) {
  archive(vector.values);
}

}  // namespace cereal

namespace persist_count {
namespace {

// The strings of every workload are short enough to lie inside their std::string.
template <class Record>
std::uint64_t heap_bytes(const Record& /*record*/) {
  return 0;
}

std::uint64_t heap_bytes(const colstash::DenseVector& vector) {
  return vector.values.capacity() * sizeof(double);
}

template <class Record, class Partition>
Sum sum_of_records(const Partition& partition) {
  decltype(summand(Record())) total = 0;
  const auto add = [&total](const Record& record) { total += summand(record); };
  partition.for_each(add);
  return static_cast<Sum>(total);
}

template <class Workload>
class Objects {
 public:
  using Record = typename Workload::Record;

  explicit Objects(Rows rows) {
    records_.reserve(rows.size());
    for (Record record : generate<Workload>(rows)) {
      records_.push_back(std::move(record));
    }
  }

  std::uint64_t size() const { return records_.size(); }
  std::uint64_t bytes() const {
    std::uint64_t total = records_.capacity() * sizeof(Record);
    for (const Record& record : records_) {
      total += heap_bytes(record);
    }
    return total;
  }
  Sum sum() const { return sum_of_records<Record>(*this); }

  template <class Visit>
  void for_each(Visit& visit) const {
    for (const Record& record : records_) {
      visit(record);
    }
  }

 private:
  std::vector<Record> records_;
};

// Spares cereal the growth and the copies of a std::stringstream.
class FixedStreamBuffer final : public std::streambuf {
 public:
  FixedStreamBuffer(char* begin, std::size_t size) {
    setp(begin, begin + size);
    setg(begin, begin, begin + size);
  }

  std::size_t written() const { return static_cast<std::size_t>(pptr() - pbase()); }
};

template <class Workload>
class Archived {
 public:
  using Record = typename Workload::Record;

  explicit Archived(Rows rows) : size_(rows.size()), pages_(size_ * kLongestRow) {
    FixedStreamBuffer buffer(pages_.as<char>(), size_ * kLongestRow);
    std::ostream stream(&buffer);
    cereal::BinaryOutputArchive archive(stream);
    for (const Record& record : generate<Workload>(rows)) {
      archive(record);
    }
    bytes_ = buffer.written();
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t bytes() const { return bytes_; }
  Sum sum() const { return sum_of_records<Record>(*this); }

  template <class Visit>
  void for_each(Visit& visit) const {
    FixedStreamBuffer buffer(pages_.as<char>(), bytes_);
    std::istream stream(&buffer);
    cereal::BinaryInputArchive archive(stream);
    alignas(kCacheLine) Record record;
    for (std::uint64_t left = size_; left != 0; --left) {
      archive(record);
      visit(record);
    }
  }

 private:
  static constexpr std::size_t kLongestRow =
      kLongestString + (Vectors::kDimension * sizeof(double));

  std::uint64_t size_;
  std::uint64_t bytes_ = 0;
  Pages pages_;
};

template <template <class> class Partition>
std::unique_ptr<Contender> make_peer(const Plan& plan) {
  return with_workload(plan, [&]<class Workload>(Workload) -> std::unique_ptr<Contender> {
    return std::make_unique<Baseline<Partition<Workload>>>(plan);
  });
}

}  // namespace

std::unique_ptr<Contender> make_std_vector(const Plan& plan) {
  return make_peer<Objects>(plan);
}

std::unique_ptr<Contender> make_cereal(const Plan& plan) {
  return make_peer<Archived>(plan);
}

}  // namespace persist_count
