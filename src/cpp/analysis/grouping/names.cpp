#include "analysis/grouping/names.h"

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/grouping/sources.h"

namespace tfa {
namespace {

constexpr std::string_view kGap = "...";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kSeparators = "_.-:";
constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMostParts = 32;
constexpr size_t kShortestClip = 10;

using Parts = std::vector<std::string_view>;

// A folded name has * for a number.
bool is_number_sign(char c) { return (c >= '0' && c <= '9') || c == '*'; }

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_number_sign);
}

// A fused op lists the names of all that went into it, and the first made the tensor.
std::string_view own_name(std::string_view name) {
  return name.starts_with(';') ? name : name.substr(0, name.find(';'));
}

// The ";12" that PyTorch's converter adds to tell the tensors of one module apart.
std::string_view serial_number(std::string_view name) {
  const size_t last = name.rfind(';');
  const bool has_one =
      last != kNowhere && !name.starts_with(';') && is_number(name.substr(last + 1));
  return has_one ? name.substr(last) : "";
}

// The first word with a layer's number, such as "layers_3" in "model_layers_3_mlp". May be empty.
std::string_view numbered_word(std::string_view part) {
  for (size_t at = 1; at + 1 < part.size(); ++at) {
    if (!is_number_sign(part[at + 1]) || kSeparators.find(part[at]) == kNowhere) continue;
    const size_t end = std::ranges::find_if_not(part.substr(at + 1), is_number_sign) - part.begin();
    const size_t begin = part.find_last_of(kSeparators, at - 1) + 1;
    return part.substr(begin, end - begin);
  }
  return is_number(part) ? part : "";
}

// "Linear_up_proj" as "up_proj", and "LlamaDecoderLayer_15" as "Layer_15".
std::string_view without_class(std::string_view part) {
  const size_t end = part.find('_');
  if (end == kNowhere || end + 1 == part.size() || kCapitals.find(part[0]) == kNowhere) return part;
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  if (std::ranges::none_of(part, is_lower)) return part;  // an op's type, such as "MAX_POOL_2D"
  if (!is_number_sign(part[end + 1])) return part.substr(end + 1);
  size_t word = part.find_last_of(kCapitals, end);
  if (!is_lower(part[word + 1])) word = 0;  // as in "Conv2D_3"
  return part.substr(word);
}

// The first word that starts at or after `from`, or the text's end. A very long word is cut.
size_t next_word(std::string_view text, size_t from) {
  constexpr size_t kLongestWord = 16;
  const size_t end = std::min(text.find_first_of("_.-:/; ", from - 1), text.size() - 1) + 1;
  return end - from <= kLongestWord ? end : from;
}

// The last words of the text, behind its numbered word if that would be lost.
std::string clip(std::string_view text, size_t width) {
  if (text.size() <= width) return std::string(text);
  if (width <= kGap.size()) return std::string(kGap.substr(0, width));
  std::string_view word = numbered_word(text);
  size_t from = text.size() - (width - kGap.size());
  const size_t word_start = word.empty() ? text.size() : text.find(word);
  if (word_start < from && text.size() - word_start <= width)
    return std::string(text.substr(word_start));
  if (word.size() + kGap.size() > width || word_start >= from) word = "";
  from += word.size();
  if (const size_t whole = next_word(text, from); whole < text.size() || !word.empty())
    from = whole;
  while (from < text.size() && (text[from] & 0xC0) == 0x80) ++from;  // inside a UTF-8 character
  return std::string(word).append(kGap).append(text.substr(from));
}

bool is_op_type(std::string_view part) {
  return std::ranges::all_of(part, [](char c) { return c >= 'A' && c <= 'z' && c != '_'; });
}

// An op's type, such as "FakeQuantWithMinMaxVars", says most at its start.
std::string clip_last(std::string_view part, size_t width) {
  if (part.size() <= width || !is_op_type(part)) return clip(part, width);
  return std::string(part.substr(0, width - kGap.size())).append(kGap);
}

// Parts that are left out are empty. Those at the start go without a mark.
std::string join(const Parts& parts) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (text.empty()) {
      text = parts[i];
    } else if (!parts[i].empty() || !parts[i - 1].empty()) {
      text.append("/").append(parts[i].empty() ? kGap : parts[i]);
    }
  }
  return text;
}

size_t joined_length(const Parts& parts) {
  size_t length = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (length == 0) {
      length = parts[i].size();
    } else if (!parts[i].empty() || !parts[i - 1].empty()) {
      length += 1 + (parts[i].empty() ? kGap : parts[i]).size();
    }
  }
  return length;
}

Parts split(std::string_view path) {
  Parts parts;
  parts.reserve(kMostParts + 1);
  for (size_t begin = 0; begin < path.size();) {
    const size_t slash = parts.size() < kMostParts ? path.find('/', begin) : kNowhere;
    const size_t end = std::min(slash, path.size());
    if (end != begin) parts.push_back(without_module(path.substr(begin, end - begin)));
    begin = end + 1;
  }
  return parts;
}

// The innermost numbered part says which layer it is, and the last says what it is. Other numbered
// parts come next, and then the rest, from the inside out.
std::string pick_parts(const Parts& parts, size_t width) {
  std::vector<size_t> order;
  order.reserve(parts.size());
  for (size_t i = parts.size() - 1; i-- > 0;) order.push_back(i);
  const auto plain = std::ranges::stable_partition(
      order, [&](size_t i) { return !numbered_word(parts[i]).empty(); });
  Parts kept(parts.size());
  kept.back() = parts.back();
  for (auto next = order.begin(); next != order.end(); ++next) {
    kept[*next] = parts[*next];
    const size_t length = joined_length(kept);
    if (length <= width) continue;
    if (next == order.begin() && next != plain.begin()) {
      // Both are cut if need be: the last part first, since it is often only the op's type.
      const size_t marks = length - parts[*next].size() - parts.back().size();
      const bool has_long_type = is_op_type(parts.back()) && parts.back().size() > kShortestClip;
      if (has_long_type && parts[*next].size() + marks + kShortestClip > width)
        return clip(parts[*next], width);  // a stub of the type would say less
      if (width >= marks + (2 * kShortestClip)) {
        const size_t room = width - marks;
        const std::string layer =
            clip(parts[*next], room - std::min(parts.back().size(), kShortestClip));
        const std::string last = clip_last(parts.back(), room - layer.size());
        kept[*next] = layer;
        kept.back() = last;
        return join(kept);
      }
    }
    kept[*next] = "";
    if (next >= plain.begin()) break;
  }
  return clip(join(kept), width);
}

// Calls `visit` with each number and its start.
template <typename Visit>
void each_number(std::string_view name, Visit visit) {
  for (size_t begin = name.find_first_of(kDigits); begin != kNowhere;) {
    const size_t end = std::min(name.find_first_not_of(kDigits, begin), name.size());
    visit(name.substr(begin, end - begin), begin);
    begin = name.find_first_of(kDigits, end);
  }
}

template <typename Test>
std::string with_stars(std::string_view name, Test varies) {
  std::string text;
  size_t copied = 0;
  size_t position = 0;
  each_number(name, [&](std::string_view number, size_t begin) {
    if (!varies(position++)) return;
    text.append(name.substr(copied, begin - copied)).append("*");
    copied = begin + number.size();
  });
  return text.append(name.substr(copied));
}

}  // namespace

std::string short_name(std::string_view name, size_t width) {
  if (name.size() <= width || name.find(' ') != kNowhere) return clip(name, width);
  std::string_view serial = serial_number(name);
  if (serial.size() * 2 > width) serial = "";
  width -= serial.size();
  Parts parts = split(own_name(name));
  if (parts.empty()) return clip(name, width);
  if (joined_length(parts) > width) std::ranges::transform(parts, parts.begin(), without_class);
  return pick_parts(parts, width).append(serial);
}

std::string plain_name(std::string_view name) {
  Parts parts = split(own_name(name));
  if (parts.empty() || name.find(' ') != kNowhere) return std::string(name);
  // The outermost module has only a class, and each signature may have another.
  if (parts.size() > 1 && !name.starts_with(parts.front())) parts.erase(parts.begin());
  std::ranges::transform(parts, parts.begin(), without_class);
  return join(parts).append(serial_number(name));
}

std::string name_pattern(std::string_view name) {
  return with_stars(own_name(name), [](size_t) { return true; });
}

std::vector<std::vector<size_t>> fold_alike(std::span<const std::string_view> names,
                                            std::span<const std::string> traits) {
  std::map<std::pair<std::string_view, std::string>, std::vector<size_t>> alike;
  for (size_t i = 0; i < names.size(); ++i) alike[{traits[i], name_pattern(names[i])}].push_back(i);
  std::vector<std::vector<size_t>> groups;
  for (auto& [key, group] : alike) {
    if (group.size() >= kFewestFolded) {
      groups.push_back(std::move(group));
    } else {
      for (const size_t each : group) groups.push_back({each});
    }
  }
  std::ranges::sort(groups, {}, [](const std::vector<size_t>& group) { return group.front(); });
  return groups;
}

std::string common_name(std::span<const std::string_view> names) {
  if (names.empty()) return {};
  if (names.size() == 1) return std::string(names[0]);
  std::vector<std::string_view> shared;  // by position; empty once it has varied
  each_number(own_name(names[0]),
              [&](std::string_view number, size_t) { shared.push_back(number); });
  for (const std::string_view name : names) {
    size_t position = 0;
    each_number(own_name(name), [&](std::string_view number, size_t) {
      if (position < shared.size() && shared[position] != number) shared[position] = "";
      ++position;
    });
  }
  return with_stars(own_name(names[0]), [&](size_t position) { return shared[position].empty(); });
}

}  // namespace tfa
