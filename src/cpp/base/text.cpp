#include "base/text.h"

#include <cmath>

#include "base/limits.h"

namespace tfa {
namespace {

template <typename T>
Text& write_real(Text& out, T value) {
  if (std::isnan(value)) return out << "nan";  // to_chars spells it differently on each platform
  constexpr size_t kLongest = 32;
  char* at = out.reserve(kLongest);
  out.commit(std::to_chars(at, at + kLongest, value).ptr);
  return out;
}

}  // namespace

void LimitedSink::write(std::string_view text) {
  written_ += text.size();
  if (written_ > max_report_bytes(input_size_)) {
    throw ModelError(concat("would give a report of over ", max_report_bytes(input_size_),
                            " bytes, the limit for ", input_size_,
                            " bytes of input. No converter writes such a file: get a fresh copy."));
  }
  next_.write(text);
}

void Text::flush() {
  const std::string_view pending(buffer_.get(), static_cast<size_t>(at_ - buffer_.get()));
  at_ = buffer_.get();
  if (!pending.empty()) sink_.write(pending);
}

void Text::write_long(std::string_view text) {
  flush();
  sink_.write(text);
}

Text& Text::operator<<(float value) { return write_real(*this, value); }
Text& Text::operator<<(double value) { return write_real(*this, value); }

}  // namespace tfa
