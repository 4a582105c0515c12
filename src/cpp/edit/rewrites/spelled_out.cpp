// Rewrites that spell an op out in simpler ones, for runtimes that lack its kernel.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "edit/rewrite.h"
#include "edit/rewrites/moving.h"

namespace tfa {
namespace {

// Writes ops whose results have the shape of the site's output.
class Formula {
 public:
  explicit Formula(OpSite& site) : s_(site) {}

  TensorId real(float value) {
    return s_.constant(Type::FLOAT32, {}, bytes_of_values(std::vector{value}));
  }
  TensorId integer(int32_t value) {
    return s_.constant(Type::INT32, {}, bytes_of_values(std::vector{value}));
  }
  TensorId as(Type type, Op builtin, std::vector<TensorId> inputs) {
    const TensorId result = s_.tensor_like(s_.op.output(), s_.shape(s_.op.output()));
    s_.planned(result).type = type;
    s_.planned(result).new_scales = Scales();
    s_.write(builtin, std::move(inputs), result);
    return result;
  }
  // In the type of the first input.
  TensorId operator()(Op builtin, const std::vector<TensorId>& inputs) {
    return as(s_.planned(inputs[0]).type, builtin, inputs);
  }
  // 1 where the comparison holds, and else 0.
  TensorId indicator(Op comparison, TensorId a, TensorId b) {
    const Type type = s_.planned(a).type;
    return as(type, Op::CAST, {as(Type::BOOL, comparison, {a, b})});
  }
  bool end(Op builtin, std::vector<TensorId> inputs) {
    s_.write(builtin, std::move(inputs), s_.op.output());
    return true;
  }

 private:
  OpSite& s_;
};

bool keeps(const OpSite& s, Type type) {
  return s.in(0).type() == type && s.out().type() == type && s.has_fixed_shapes();
}

// GELU is x * logistic(x * p(x * x)). These are the coefficients of p, from the highest power down.
// For the form with erf they are a minimax fit up to kGeluFlatSquare, which is off by under 1e-7.
constexpr float kGeluOfErf[] = {3.611234e-09F,  -2.6689287e-07F, 7.93822e-06F, -0.00011048032F,
                                -6.625997e-05F, 0.07266857F,     1.5957685F};
constexpr float kRootOfTwoOverPi = 0.7978845608F;
constexpr float kGeluCubic = 0.044715F;
constexpr float kGeluOfTanh[] = {2 * kRootOfTwoOverPi * kGeluCubic, 2 * kRootOfTwoOverPi};
constexpr float kGeluFlatSquare = 30.25F;  // past it, the logistic is 0 or 1 to rounding

bool gelu_of_floats(OpSite& s, std::span<const float> coefficients) {
  Formula f(s);
  const TensorId x = s.op.input(0);
  const TensorId square = f(Op::MINIMUM, {f(Op::MUL, {x, x}), f.real(kGeluFlatSquare)});
  TensorId sum = f.real(coefficients[0]);
  for (const float next : coefficients.subspan(1))
    sum = f(Op::ADD, {f(Op::MUL, {square, sum}), f.real(next)});
  return f.end(Op::MUL, {x, f(Op::LOGISTIC, {f(Op::MUL, {x, sum})})});
}

// LiteRT's int8 kernel looks each value up in a table too, which it fills in float32.
bool gelu_of_int8(OpSite& s, bool uses_tanh) {
  const Quantization from = s.in(0).quantization();
  const Quantization to = s.out().quantization();
  for (const Quantization& each : {from, to}) {
    if (each.kind() != Quantization::Kind::kPerTensor || each.zero_points().size() != 1 ||
        !std::isnormal(each.scales()[0]) || !std::isnormal(each.scales()[0] * UINT8_MAX)) {
      return false;
    }
  }
  std::vector<int8_t> table;
  for (int value = INT8_MIN; value <= INT8_MAX; ++value) {
    const float x =
        from.scales()[0] * (static_cast<float>(value) - static_cast<float>(from.zero_points()[0]));
    const float twice_share = uses_tanh
                                  ? 1 + std::tanh(kRootOfTwoOverPi * (x + (kGeluCubic * x * x * x)))
                                  : std::erfc(x * (-std::numbers::sqrt2_v<float> / 2));
    const float steps = std::round(x / 2 * twice_share * (1 / to.scales()[0]));
    table.push_back(static_cast<int8_t>(
        std::clamp<float>(steps + static_cast<float>(to.zero_points()[0]), INT8_MIN, INT8_MAX)));
  }
  Formula f(s);
  const TensorId index =
      f(Op::SUB, {f.as(Type::INT32, Op::CAST, {s.op.input(0)}), f.integer(INT8_MIN)});
  const TensorId results = s.constant(Type::INT8, {UINT8_MAX + 1}, bytes_of_values(table),
                                      {{to.scales()[0]}, {to.zero_points()[0]}});
  return f.end(Op::GATHER, {results, index});
}

bool spell_gelu(OpSite& s) {
  if (!s.is(Op::GELU)) return false;
  const bool uses_tanh = s.op.options<fb::GeluOptions>().approximate();
  if (keeps(s, Type::INT8)) return gelu_of_int8(s, uses_tanh);
  if (!keeps(s, Type::FLOAT32)) return false;
  return uses_tanh ? gelu_of_floats(s, kGeluOfTanh) : gelu_of_floats(s, kGeluOfErf);
}

bool spell_clamp(OpSite& s) {
  if ((!s.is(Op::RELU_0_TO_1) && !s.is(Op::RELU_N1_TO_1)) || !keeps(s, Type::FLOAT32)) return false;
  Formula f(s);
  const TensorId least = f.real(s.is(Op::RELU_0_TO_1) ? 0 : -1);
  return f.end(Op::MINIMUM, {f(Op::MAXIMUM, {s.op.input(0), least}), f.real(1)});
}

bool spell_sign(OpSite& s) {
  if (!s.is(Op::SIGN) || !keeps(s, Type::FLOAT32)) return false;
  Formula f(s);
  const TensorId x = s.op.input(0);
  const TensorId zero = f.real(0);
  return f.end(Op::SUB, {f.indicator(Op::GREATER, x, zero), f.indicator(Op::LESS, x, zero)});
}

bool spell_power(OpSite& s) {
  if (!s.is(Op::POW) || !keeps(s, Type::FLOAT32) || s.in(0).shape() != s.out().shape())
    return false;
  const Tensor exponent = s.in(1);
  if (exponent.type() != Type::FLOAT32 || exponent.elements() != 1 || !exponent.is_plain() ||
      exponent.is_variable() || exponent.data().size() != sizeof(float)) {
    return false;
  }
  Formula f(s);
  const TensorId x = s.op.input(0);
  const double power = real_at(Type::FLOAT32, exponent.data(), 0);
  if (power == 2) return f.end(Op::MUL, {x, x});
  return power == 3 && f.end(Op::MUL, {f(Op::MUL, {x, x}), x});
}

bool spell_any(OpSite& s) {
  if (!s.is(Op::REDUCE_ANY) || !keeps(s, Type::BOOL)) return false;
  const TensorId negated = s.tensor_like(s.op.input(0), s.shape(s.op.input(0)));
  const TensorId none = s.tensor_like(s.op.output(), s.shape(s.op.output()));
  s.write(Op::LOGICAL_NOT, {s.op.input(0)}, negated);
  s.write(Op::REDUCE_ALL, {negated, s.op.input(1)}, none, s.original.options);
  s.write(Op::LOGICAL_NOT, {none}, s.op.output());
  return true;
}

// DIV rounds toward zero, which is one too high where it leaves a negative remainder.
bool spell_floor_division(OpSite& s) {
  if ((!s.is(Op::FLOOR_DIV) && !s.is(Op::FLOOR_MOD)) || !keeps(s, Type::INT32)) return false;
  const TensorId a = s.op.input(0);
  const TensorId b = s.op.input(1);
  const std::optional<Integers> divisors = s.values(b);
  if (!divisors || !s.in(1).is_constant()) return false;
  for (const int64_t divisor : *divisors) {
    if (divisor <= 0) return false;
  }
  Formula f(s);
  const TensorId quotient = f(Op::DIV, {a, b});
  const TensorId remainder = f(Op::SUB, {a, f(Op::MUL, {quotient, b})});
  const TensorId excess = f.indicator(Op::LESS, remainder, f.integer(0));
  return s.is(Op::FLOOR_DIV) ? f.end(Op::SUB, {quotient, excess})
                             : f.end(Op::ADD, {remainder, f(Op::MUL, {excess, b})});
}

// The RESHAPE copies the bytes into a tensor that can have a scale of its own.
bool spell_byte_cast(OpSite& s) {
  if (!s.is(Op::CAST) || s.in(0).type() != Type::UINT8 || !s.has_fixed_shapes() ||
      s.in(0).quantization().is_quantized() || s.out().rank() == 0 ||
      (s.out().type() != Type::FLOAT32 && s.out().type() != Type::INT32)) {
    return false;
  }
  const TensorId scaled = s.tensor_like(s.op.input(0), s.shape(s.op.input(0)));
  s.planned(scaled).new_scales = Scales{{1}, {0}};
  s.write_reshape(s.op.input(0), scaled);
  Formula f(s);
  if (s.out().type() == Type::FLOAT32) return f.end(Op::DEQUANTIZE, {scaled});
  return f.end(Op::CAST, {f.as(Type::FLOAT32, Op::DEQUANTIZE, {scaled})});
}

// Its options are the start of the C struct that LiteRT fills for the builtin op.
bool spell_transpose_conv(OpSite& s) {
  constexpr int32_t kSame = 1;
  constexpr int32_t kValid = 2;
  if (!s.is(Op::CUSTOM) || s.op.code().name != "Convolution2DTransposeBias" ||
      !keeps(s, Type::FLOAT32) || s.in(2).type() != Type::FLOAT32) {
    return false;
  }
  std::array<int32_t, 3> fields{};
  const Bytes stored = s.pass.graph.model().custom_options(s.op);
  if (stored.size() != sizeof(fields)) return false;
  std::memcpy(fields.data(), stored.data(), sizeof(fields));
  const auto [padding, stride_w, stride_h] = fields;
  if (padding != kSame && padding != kValid) return false;
  const TensorId shape = s.int32s(s.shape(s.op.output()));
  s.write(Op::TRANSPOSE_CONV, {shape, s.op.input(1), s.op.input(0), s.op.input(2)}, s.op.output())
      .options.set("padding", padding == kSame ? fb::Padding::SAME : fb::Padding::VALID)
      .set("stride_w", stride_w)
      .set("stride_h", stride_h);
  return true;
}

// For each frequency, `wave` at each of `length` samples.
TensorId fourier_weights(OpSite& s, int32_t length, double (*wave)(double)) {
  const int32_t bins = (length / 2) + 1;
  std::vector<float> weights;
  for (int32_t bin = 0; bin < bins; ++bin) {
    for (int32_t at = 0; at < length; ++at)
      weights.push_back(
          static_cast<float>(wave(2 * std::numbers::pi * (bin * at % length) / length)));
  }
  return s.constant(Type::FLOAT32, {bins, length}, bytes_of_values(weights));
}

// The magnitudes of a transform along the last axis, as `tf.abs(tf.signal.stft(x))` is converted.
bool spell_spectrum(OpSite& s) {
  constexpr int32_t kLongest = 1024;  // its weights take 4 MiB
  constexpr uint64_t kMostAddedBytes = 8 * kMiB;
  if (!s.is(Op::COMPLEX_ABS) || !s.has_fixed_shapes()) return false;
  std::optional<Operator> fft = s.producer(s.op.input(0));
  if (fft && (fft->builtin() == Op::RESHAPE || fft->builtin() == Op::SQUEEZE))
    fft = s.producer(fft->input(0));
  if (!fft || fft->builtin() != Op::RFFT2D) return false;
  const Tensor signal = s.pass.graph.input(*fft, 0);
  const Integers lengths = s.values(fft->input(1)).value_or(Integers());
  const int32_t length = signal.shape().back_or(0);
  if (signal.type() != Type::FLOAT32 || signal.is_dynamic() || signal.rank() < 2 ||
      signal.shape()[signal.rank() - 2] != 1 || lengths[0] != 1 || lengths[1] != length ||
      length < 2 || length > kLongest || signal.elements() > INT32_MAX) {
    return false;
  }
  const std::vector<PlannedBuffer>& buffers = s.pass.plan.buffers;
  uint64_t added = 0;
  for (auto at = buffers.rbegin(); at != buffers.rend() && at->made; ++at) added += at->size();
  if (added > kMostAddedBytes) return false;

  const auto frames = static_cast<int32_t>(signal.elements() / length);
  const TensorId rows = s.reshaped(fft->input(0), {frames, length});
  Formula f(s);
  const auto squared = [&](double (*wave)(double)) {
    const TensorId part = s.tensor_like(s.op.output(), {frames, (length / 2) + 1});
    s.write(Op::FULLY_CONNECTED, {rows, fourier_weights(s, length, wave), -1}, part);
    const TensorId shaped = s.reshaped(part, s.shape(s.op.output()));
    return f(Op::MUL, {shaped, shaped});
  };
  return f.end(Op::SQRT, {f(Op::ADD, {squared([](double angle) { return std::cos(angle); }),
                                      squared([](double angle) { return std::sin(angle); })})});
}

bool pad_before_batching(OpSite& s) {
  if (!s.is(Op::SPACE_TO_BATCH_ND) || !moving::has_movable_operands(s) ||
      !moving::are_alike(s.in(0), s.out()))
    return false;
  const Integers margins = s.values(s.op.input(2)).value_or(Integers());
  Sizes shape = s.shape(s.op.input(0));
  Sizes paddings(2 * shape.size(), 0);
  if (margins.size() + 2 > paddings.size()) return false;
  for (size_t i = 0; i < margins.size(); ++i) {
    int32_t& size = shape[1 + (i / 2)];  // the batch has no margins
    if (margins[i] < 0 || margins[i] > INT32_MAX - size) return false;
    paddings[i + 2] = static_cast<int32_t>(margins[i]);
    size += paddings[i + 2];
  }
  if (shape == s.shape(s.op.input(0))) return false;
  const auto pairs = [&](const Sizes& values) {
    const TensorId constant = s.int32s(values);
    s.planned(constant).shape = {static_cast<int32_t>(values.size() / 2), 2};
    return constant;
  };
  const TensorId padded = s.tensor_like(s.op.input(0), shape);
  s.write(Op::PAD, {s.op.input(0), pairs(paddings)}, padded);
  const TensorId none = pairs(Sizes(margins.size(), 0));
  s.write_original().inputs = {padded, s.op.input(1), none};
  return true;
}

constexpr Rewrite kSpelledOutRewrites[] = {
    {.name = "plain-gelu",
     .removes = "GELU",
     .does = "computes it with LOGISTIC, or for int8 looks it up in a table",
     .at_op = spell_gelu},
    {.name = "plain-clamp",
     .removes = "a float RELU_0_TO_1 or RELU_N1_TO_1",
     .does = "writes MAXIMUM and MINIMUM",
     .at_op = spell_clamp},
    {.name = "plain-sign",
     .removes = "a float SIGN",
     .does = "subtracts two comparisons",
     .at_op = spell_sign},
    {.name = "plain-power",
     .removes = "a POW that squares or cubes",
     .does = "multiplies",
     .at_op = spell_power},
    {.name = "plain-any",
     .removes = "REDUCE_ANY",
     .does = "writes REDUCE_ALL between two LOGICAL_NOTs",
     .at_op = spell_any},
    {.name = "plain-floor-division",
     .removes = "an integer FLOOR_DIV or FLOOR_MOD by a positive constant",
     .does = "writes DIV, and corrects its rounding",
     .at_op = spell_floor_division},
    {.name = "plain-byte-cast",
     .removes = "a CAST from UINT8",
     .does = "writes a DEQUANTIZE with a scale of 1",
     .at_op = spell_byte_cast},
    {.name = "pad-first",
     .removes = "a SPACE_TO_BATCH_ND that pads, as in a dilated convolution",
     .does = "puts a PAD before it",
     .at_op = pad_before_batching},
    {.name = "builtin-transpose-conv",
     .removes = "MediaPipe's Convolution2DTransposeBias",
     .does = "writes TRANSPOSE_CONV",
     .at_op = spell_transpose_conv},
    {.name = "spectrum-by-matrix",
     .removes = "RFFT2D and COMPLEX_ABS, on frames of up to 1,024 samples",
     .does = "multiplies by sines and cosines, which take 1 MiB for 512 samples",
     .at_op = spell_spectrum,
     .rounding = Rewrite::Rounding::kChanged},
};

}  // namespace

std::span<const Rewrite> spelled_out_rewrites() { return kSpelledOutRewrites; }

}  // namespace tfa
