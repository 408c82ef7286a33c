// Indented JSON, printed as it is made.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "output.h"

namespace block_dump {

/// A key is ignored at the top and inside an array.
class JsonWriter {
 public:
  explicit JsonWriter(Output& output) : output_(output) {}

  void begin_object(std::string_view key = {}) { begin(key, "{", '}'); }
  void begin_array(std::string_view key) { begin(key, "[", ']'); }
  /// Ends the innermost object or array.
  void end();
  /// Ends all that are open.
  void finish();

  void text(std::string_view key, std::string_view value);
  void number(std::string_view key, std::uint64_t value) { raw(key, std::to_string(value)); }
  void boolean(std::string_view key, bool value) { raw(key, value ? "true" : "false"); }
  /// `json` is already JSON.
  void raw(std::string_view key, std::string_view json);

 private:
  void begin(std::string_view key, std::string_view opener, char closer);
  void new_line();

  Output& output_;
  std::string closers_;  // of what is open, the innermost last
  bool empty_ = true;    // whether the innermost has no member yet
};

}  // namespace block_dump
