// The width and nature of each tensor type.
#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "base/checked.h"
#include "schema/generated.h"

namespace tfa {

using Type = fb::TensorType;

enum class TypeKind : uint8_t { kFloat, kSigned, kUnsigned, kBool, kComplex, kString, kOpaque };

struct TypeFacts {
  std::string_view name;
  uint8_t bits;  // 0 where elements have no fixed width
  TypeKind kind;
};

inline constexpr TypeFacts kTypes[] = {
    {"FLOAT32", 32, TypeKind::kFloat},     {"FLOAT16", 16, TypeKind::kFloat},
    {"INT32", 32, TypeKind::kSigned},      {"UINT8", 8, TypeKind::kUnsigned},
    {"INT64", 64, TypeKind::kSigned},      {"STRING", 0, TypeKind::kString},
    {"BOOL", 8, TypeKind::kBool},          {"INT16", 16, TypeKind::kSigned},
    {"COMPLEX64", 64, TypeKind::kComplex}, {"INT8", 8, TypeKind::kSigned},
    {"FLOAT64", 64, TypeKind::kFloat},     {"COMPLEX128", 128, TypeKind::kComplex},
    {"UINT64", 64, TypeKind::kUnsigned},   {"RESOURCE", 0, TypeKind::kOpaque},
    {"VARIANT", 0, TypeKind::kOpaque},     {"UINT32", 32, TypeKind::kUnsigned},
    {"UINT16", 16, TypeKind::kUnsigned},   {"INT4", 4, TypeKind::kSigned},
    {"BFLOAT16", 16, TypeKind::kFloat},    {"INT2", 2, TypeKind::kSigned},
    {"UINT4", 4, TypeKind::kUnsigned},     {"FLOAT8_E4M3FN", 8, TypeKind::kFloat},
    {"FLOAT8_E5M2", 8, TypeKind::kFloat},
};
static_assert(std::size(kTypes) == static_cast<size_t>(Type::MAX) + 1);

inline constexpr TypeFacts kUnknownType{"UNKNOWN", 0, TypeKind::kOpaque};

constexpr bool is_known(Type type) { return static_cast<uint8_t>(type) < std::size(kTypes); }

constexpr const TypeFacts& type_facts(Type type) {
  return is_known(type) ? kTypes[static_cast<uint8_t>(type)] : kUnknownType;
}

constexpr bool is_float(Type type) { return type_facts(type).kind == TypeKind::kFloat; }

constexpr bool is_integer(Type type) {
  const TypeKind kind = type_facts(type).kind;
  return kind == TypeKind::kSigned || kind == TypeKind::kUnsigned;
}

// How a value newer than our schema is shown.
inline std::string unknown_name(int64_t value) { return "UNKNOWN(" + std::to_string(value) + ")"; }

inline std::string type_name(Type type) {
  return is_known(type) ? std::string(type_facts(type).name)
                        : unknown_name(static_cast<int64_t>(type));
}

// The bytes that `count` elements take, packed. 0 for a type with no fixed width.
constexpr uint64_t packed_bytes(Type type, uint64_t count) {
  const uint64_t bits = saturating_mul(count, type_facts(type).bits);
  return bits == kSaturated ? kSaturated : (bits / 8) + (bits % 8 != 0 ? 1 : 0);
}

}  // namespace tfa
