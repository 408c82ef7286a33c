// Persists and counts, with the allocator named if one is, and checks whose malloc it has.
#include <colstash/colstash.h>
#include <malloc.h>

#include <cstdio>
#include <string>
#include <vector>

struct Person {
  std::string id;
  std::int32_t age;
};
COLSTASH_RECORD(Person, id, age)

namespace {

bool new_is_the_c_librarys() {
  const std::size_t before = ::mallinfo2().uordblks;
  void* volatile memory = ::operator new(50'000);
  const bool counted = ::mallinfo2().uordblks >= before + 50'000;
  ::operator delete(memory);
  return counted;
}

}  // namespace

int main(int argc, char** argv) {
  colstash::StoreOptions options;
  options.allocator = argc > 1 ? colstash::make_allocator(argv[1]) : colstash::default_allocator();
  colstash::Store store(options);
  const std::vector<Person> people{{"ada", 36}, {"alan", 41}};
  if (!store.put({"people", 0}, people).stored() ||
      store.get({"people", 0}).value().sum("age").as_int64() != 77) {
    std::puts("the records did not come back");
    return 1;
  }
  if (!new_is_the_c_librarys()) {
    std::puts("linking colstash replaced the host's allocator");
    return 1;
  }
  std::printf("%d people, with colstash %s\n", static_cast<int>(store.find("people")->count()),
              colstash_version());
}
