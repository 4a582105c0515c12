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

void check_report_size(uint64_t bytes, uint64_t input_size) {
  if (bytes <= max_report_bytes(input_size)) return;
  throw ModelError(concat("would give a report of over ", max_report_bytes(input_size),
                          " bytes, the limit for ", input_size,
                          " bytes of input. No converter writes such a file: get a fresh copy."));
}

void LimitedSink::write(std::string_view text) {
  written_ += text.size();
  check_report_size(written_, input_size_);
  next_.write(text);
}

std::string_view Text::take() {
  const std::string_view pending(buffer_.get(), static_cast<size_t>(at_ - buffer_.get()));
  at_ = buffer_.get();
  return pending;
}

void Text::flush() {
  if (const std::string_view pending = take(); !pending.empty()) sink_.write(pending);
}

void Text::write_long(std::string_view text) {
  flush();
  sink_.write(text);
}

Text& Text::operator<<(float value) { return write_real(*this, value); }
Text& Text::operator<<(double value) { return write_real(*this, value); }

}  // namespace tfa
