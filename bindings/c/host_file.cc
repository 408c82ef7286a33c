// Opening a block over the host's positioned reads.
#include "arguments.h"
#include "handles.h"
#include "serde/block/block_data.h"
#include "status.h"

using namespace colstash::c_api;
using colstash::detail::Origin;

namespace {

class HostFile final : public colstash::detail::ByteStore {
 public:
  explicit HostFile(const colstash_file& file) : file_(file), context_(file.context) {
    required(file.read, "read");
  }

  /// Until then, the file is the host's to close.
  void adopt() { context_.adopt(file_.close); }

  std::uint64_t size() const override { return file_.size; }

  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    call("read", file_.read, offset, out.data(), out.size());
  }

  void will_read(std::uint64_t offset, std::uint64_t size) const override {
    if (file_.will_read != nullptr) {
      call("will_read", file_.will_read, offset, size);
    }
  }

  const std::string& name() const { return name_; }
  Origin origin() const { return file_.trusted != 0 ? Origin::this_process : Origin::outside; }

 private:
  template <class Function, class... Arguments>
  void call(const char* callback, Function function, Arguments... arguments) const {
    try {
      call_back(callback, function, context_.get(), arguments...);
    } catch (const colstash::Error& error) {
      colstash::detail::fail(error, name_, ": ", error.what());
    }
  }

  colstash_file file_;
  std::string name_ = required(file_.name, "name");
  HostContext context_;
};

}  // namespace

colstash_status colstash_block_open(const colstash_file* file, const colstash_memory* memory,
                                    colstash_block** block) {
  return guard_result(block, "block", [&] {
    auto host = std::make_shared<HostFile>(read_options(required(file, "file"), "file"));
    colstash_block* opened = to_handle(colstash::detail::block_of(colstash::detail::open_block_data(
        [host] { return host; }, host->name(), host->origin(), to_memory(memory))));
    host->adopt();
    return opened;
  });
}
