#include "json_writer.h"

#include "escape.h"

namespace block_dump {

void JsonWriter::end() {
  const char closer = closers_.back();
  closers_.pop_back();
  if (!empty_) {
    new_line();
  }
  output_.print({&closer, 1});
  empty_ = false;
}

void JsonWriter::finish() {
  while (!closers_.empty()) {
    end();
  }
  new_line();
}

void JsonWriter::text(std::string_view key, std::string_view value) {
  raw(key, for_json(value));
}

void JsonWriter::raw(std::string_view key, std::string_view json) {
  if (!closers_.empty()) {
    output_.print(empty_ ? "" : ",");
    new_line();
    if (closers_.back() == '}') {
      output_.print(for_json(key) + ": ");
    }
  }
  output_.print(json);
  empty_ = false;
}

void JsonWriter::begin(std::string_view key, std::string_view opener, char closer) {
  raw(key, opener);
  closers_ += closer;
  empty_ = true;
}

void JsonWriter::new_line() {
  output_.print("\n");
  output_.print(std::string(2 * closers_.size(), ' '));
}

}  // namespace block_dump
