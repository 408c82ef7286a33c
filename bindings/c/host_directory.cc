// Saving through a directory whose files the host reaches.
#include "host_directory.h"

#include <cstring>

#include "arguments.h"
#include "byte_streams.h"
#include "status.h"

using namespace colstash::c_api;
using colstash::detail::HostDirectory;
using colstash::detail::SaveMode;

namespace {

colstash_status add_bytes(void* context, const void* bytes, size_t size) {
  return guard([&] {
    auto& content = *static_cast<HostDirectory::Content*>(context);
    const auto added = array_of(static_cast<const std::byte*>(bytes), size, "bytes");
    content.insert(content.end(), added.begin(), added.end());
  });
}

colstash_status add_entry(void* context, const char* name, bool is_file, int64_t modified) {
  return guard([&] {
    auto& listing = *static_cast<HostDirectory::Listing*>(context);
    listing[required(name, "name")] = {is_file, std::chrono::milliseconds(modified)};
  });
}

class Directory final : public HostDirectory {
 public:
  explicit Directory(const colstash_directory* host)
      : host_(read_options(required(host, "directory"), "directory")) {}

  std::string path() const override { return required(host_.path, "path"); }
  Listing list() override {
    Listing listing;
    call("list", host_.list, add_entry, &listing);
    return listing;
  }
  std::optional<Content> read(const std::string& name) override {
    Content content;
    try {
      call("read", host_.read, name.c_str(), add_bytes, &content);
    } catch (const colstash::Error& error) {
      if (error.code() != colstash::ErrorCode::not_found) {
        throw;
      }
      return std::nullopt;
    }
    return content;
  }
  void write(const std::string& name, const Content& content) override {
    call("write", host_.write, name.c_str(), content.data(), content.size());
  }
  void replace(const std::string& from, const std::string& to) override {
    call("replace", host_.replace, from.c_str(), to.c_str());
  }
  void remove(const std::string& name) override { call("remove", host_.remove, name.c_str()); }
  void warn(const std::string& text) override {
    if (host_.warn != nullptr) {
      host_.warn(host_.context, text.c_str());
    }
  }

 private:
  void call(const char* name, auto operation, auto... arguments) const {
    call_back(name, required(operation, name), host_.context, arguments...);
  }

  colstash_directory host_;
};

colstash_status save(const colstash_directory* directory, SaveMode mode,
                     colstash_blocks_writer write_blocks, void* context) {
  return guard([&] {
    Directory target(directory);
    required(write_blocks, "write_blocks");
    const auto write = [&](colstash::detail::SaveId id) {
      HostDirectory::Content manifest;
      call_back("writer of blocks", write_blocks, context, id, add_bytes, &manifest);
      return manifest;
    };
    colstash::detail::save_hosted(target, write, mode);
  });
}

}  // namespace

std::shared_ptr<HostDirectory> colstash::c_api::host_directory(const colstash_directory& host) {
  return std::make_shared<Directory>(&host);
}

colstash_status colstash_directory_save(const colstash_directory* directory,
                                        colstash_blocks_writer write_blocks, void* context) {
  if (write_blocks != nullptr) {
    return save(directory, SaveMode::replace, write_blocks, context);
  }
  return guard([&] {
    Directory target(directory);
    colstash::detail::check_save_target(target);
  });
}

colstash_status colstash_directory_append(const colstash_directory* directory,
                                          colstash_blocks_writer write_blocks, void* context) {
  return save(directory, SaveMode::append, write_blocks, context);
}

colstash_status colstash_directory_create(const colstash_directory* directory,
                                          colstash_blocks_writer write_blocks, void* context) {
  return save(directory, SaveMode::create, write_blocks, context);
}

colstash_status colstash_saved_block_name(uint32_t save, size_t position,
                                          colstash_saved_block* saved) {
  return guard([&] {
    const std::string name = colstash::detail::hosted_block_name(save, position);
    std::memcpy(required(saved, "saved")->file, name.c_str(), name.size() + 1);
  });
}

colstash_status colstash_directory_manifest(const colstash_directory* directory, colstash_sink sink,
                                            void* context) {
  return guard([&] {
    Directory source(directory);
    if (const auto manifest = colstash::detail::current_manifest(source)) {
      to_sink(sink, context)(*manifest);
    }
  });
}
