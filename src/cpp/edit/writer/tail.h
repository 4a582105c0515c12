// What goes behind the tables without being copied, and the fields that are to point at it.
#pragma once

#include "edit/writer/pieces.h"
#include "edit/writer/table_copy.h"

namespace tfa {

class Tail {
 public:
  enum class Form : uint8_t {
    kVector,  // a FlatBuffer's own offset, to a length before the bytes
    kNumber,  // the position in the file
    kDigits,  // the same as text, padded with NULs
  };
  struct Pointer {
    size_t from_end;  // of the tables, which is how a builder counts
    size_t width;
    Form form;
  };

  void add(Pointer pointer, Region content);
  // It stays as well aligned as it was, since a driver may map it.
  void add_program(Pointer pointer, FileRange program);

  // The whole file: the finished tables, each range once, and the trailer of `source`.
  Region behind(const Builder& tables, const Plan& plan) &&;

 private:
  struct Part {
    Pointer pointer;
    Region content;
    uint64_t alignment;
    uint64_t old_offset = 0;  // of a program
  };

  std::vector<Part> parts_;
};

}  // namespace tfa
