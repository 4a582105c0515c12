// Any bytes inside a sound model: as each kind of metadata or, with FUZZ_OPTIONS, as the
// FlexBuffer of custom ops and of a composite.
#include <vector>

#include "drive.h"
#include "model/metadata.h"
#include "schema/flexbuffer.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tfa;      // NOLINT(google-build-using-namespace)
  using namespace tfa::fb;  // NOLINT(google-build-using-namespace)
#ifdef FUZZ_OPTIONS
  const size_t option_bytes = size;
#else
  const size_t option_bytes = 0;
#endif
  flatbuffers::FlatBufferBuilder b;
  const auto list = [&](auto first, auto... rest) {
    return b.CreateVector(std::vector{first, rest...});
  };
  const auto options = b.CreateVector(data, option_bytes);
  const auto buffers =
      list(CreateBuffer(b), CreateBuffer(b, b.CreateVector(data, size - option_bytes)));
  const auto custom = [&](const char* name) {
    return CreateOperatorCode(b, 32, b.CreateString(name), 1, Op::CUSTOM);
  };
  const auto codes =
      list(custom("edgetpu-custom-op"), custom("DISPATCH_OP"), custom("Convolution2DTransposeBias"),
           CreateOperatorCode(b, 127, 0, 1, Op::STABLEHLO_COMPOSITE));
  const auto composite =
      CreateStableHLOCompositeOptions(b, b.CreateString("odml.rms_norm"), 1, options);
  const auto op = [&](int32_t i) {
    const auto inputs = list(i);
    const auto outputs = list(i + 1);
    OperatorBuilder builder(b);
    builder.add_opcode_index(static_cast<uint32_t>(i));
    builder.add_inputs(inputs);
    builder.add_outputs(outputs);
    builder.add_debug_metadata_index(i);
    if (i < 3) {
      builder.add_custom_options(options);
    } else {
      builder.add_builtin_options_2_type(BuiltinOptions2::StableHLOCompositeOptions);
      builder.add_builtin_options_2(composite.Union());
    }
    return builder.Finish();
  };
  const auto tensor = CreateTensor(b, list(1));
  const auto graphs = list(CreateSubGraph(b, list(tensor, tensor, tensor, tensor, tensor), list(0),
                                          list(4), list(op(0), op(1), op(2), op(3)), 0, 0),
                           CreateSubGraph(b, list(tensor), list(0), list(0)));
  const auto entry = [&](std::string_view name) {
    return CreateMetadata(b, b.CreateString(name.data(), name.size()), 1);
  };
  const auto metadata =
      list(entry(kTaskMetadata), entry(kConversionMetadata), entry(kDebugMetadata),
           entry(kMinRuntimeVersion), entry("OfflineMemoryAllocation"));
  FinishModelBuffer(b, CreateModel(b, 3, codes, graphs, 0, buffers, 0, metadata));
  // A copy of the exact size lets AddressSanitizer see a read past either end.
  drive(std::vector<uint8_t>(b.GetBufferPointer(), b.GetBufferPointer() + b.GetSize()));
#ifdef FUZZ_OPTIONS
  static_cast<void>(FlexValue::parse({data, size}));
#endif
  return 0;
}
