// Verifies the FlatBuffer and builds the Model's indexes.
//
// The generated verifier checks each tensor, op and buffer. The two tables above them are checked
// here, so that the rest can be spread over the cores and weighed against the limits as it goes.
// No table is accepted until all that it refers to has been fetched.
#include <algorithm>

#include "base/inlining.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "model/batches.h"
#include "model/expansion.h"
#include "model/model.h"
#include "model/slices.h"
#include "model/table_fetcher.h"

namespace tfa {
namespace {

using flatbuffers::Verifier;
using flatbuffers::voffset_t;
using Reach = TableFetcher::Reach;

// Long names and scales put each tensor's table far from the last, where the CPU does not guess.
// Loading them ahead takes a fifth off opening smollm2.
constexpr size_t kLookAhead = 6;

void warm_up([[maybe_unused]] const void* table) {
#ifdef __GNUC__
  constexpr uintptr_t kLine = 64;
  const uintptr_t first = reinterpret_cast<uintptr_t>(table) - kLine;
  for (uintptr_t line = 0; line < 4; ++line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(first + (line * kLine)));
  }
#endif
}

}  // namespace

class Opener {
 public:
  Opener(Model& model, const File& file)
      : model_(model),
        file_(file),
        flat_(file.all().first(kLargestFlatBuffer)),
        fetcher_(file),
        expansion_(model) {}

  void open(const FindFile& find_file) {
    open_root();
    open_subgraphs();
    const Tables<fb::Buffer> buffers(model_.raw_->buffers());
    expansion_.charge(buffers.size() * kTableBytes);
    model_.buffers_.resize(buffers.size());
    model_.file_buffer_count_ = buffers.size();

    const std::vector<Slice> slices = slices_of(model_);
    const size_t buffer_tasks = (buffers.size() + kSliceLength - 1) / kSliceLength;
    const std::vector<Batch> batches = batches_of(slices);
    parallel_for(batches.size() + buffer_tasks, threads_for(model_.item_count_), [&](size_t task) {
      if (task < batches.size()) {
        for (size_t i = batches[task].begin; i < batches[task].end; ++i) open_slice(slices[i]);
        return;
      }
      const size_t begin = (task - batches.size()) * kSliceLength;
      open_buffers(buffers, begin, std::min(begin + kSliceLength, buffers.size()));
    });
    model_.custom_options_bytes_ = expansion_.custom_options_bytes();
    find_shared_buffers();
    model_.open_external_buffers(find_file);
    expansion_.charge_references_by_index();
    expect_heads();
    model_.find_compressions();
  }

 private:
  // Our own limit takes the place of the verifier's million tables.
  [[nodiscard]] Verifier verifier(FileRange within) const {
    const auto max_tables =
        static_cast<uint32_t>(std::min<uint64_t>(expansion_.limit(), UINT32_MAX));
    return {file_.origin() + within.offset(), within.size(), kMaxNesting, max_tables};
  }
  [[nodiscard]] Verifier verifier() const { return verifier(flat_); }

  // It refuses a table that refers to any byte outside the fetched ones around `table`.
  [[nodiscard]] Verifier verifier_near(const void* table) const {
    const FileRange run = file_.fetched_around(reinterpret_cast<uintptr_t>(table) - flat_.place());
    return verifier(flat_.subspan(run.offset(), run.size()));
  }

  // Nearly every table passes `near`, which spares it the walk that fetches its parts one by one.
  template <typename Table>
  bool verify(const Table& table, Verifier& near, std::string_view name) const {
    if (!table.Verify(near) && !fetch_and_verify(table, near, name)) return false;
    refuse_zeros(&table);
    return true;
  }

  template <typename Table>
  TFA_RARELY_CALLED bool fetch_and_verify(const Table& table, Verifier& near,
                                          std::string_view name) const {
    fetcher_.fetch(&table, model_schema().table(name), Reach::kAll);
    std::destroy_at(&near);  // a verifier that has failed is left in mid-table
    std::construct_at(&near, verifier_near(&table));
    Verifier whole = verifier();
    return table.Verify(whole);
  }

  // The verifier takes zeros for a table with no fields, though no writer makes one so.
  void refuse_zeros(const void* table) const {
    if (load<uint32_t>(static_cast<const uint8_t*>(table)) != 0) [[likely]]
      return;
    const uint64_t at = reinterpret_cast<uintptr_t>(table) - flat_.place();
    if (all_zero(flat_.subspan(at, 32))) unfinished("it has zeros for a table at byte ", at);
  }

  template <typename... Parts>
  [[noreturn]] static void unfinished(const Parts&... part) {
    throw ModelError(concat("is a TensorFlow Lite model that is damaged: ", part...,
                            ", as an unfinished download does. Download or copy it again."));
  }

  template <typename... Parts>
  [[noreturn]] void damaged(const Parts&... part) const {
    constexpr uint64_t kLongRun = 4096;
    if (all_zero(model_.bytes_.last(kLongRun)))
      unfinished(part..., " cannot be read within its ", model_.bytes_.size(),
                 " bytes, so it may be cut short (truncated). It ends in zeros");
    throw ModelError(concat("is a TensorFlow Lite model that is cut short (truncated) or damaged: ",
                            part..., " cannot be read within its ", model_.bytes_.size(),
                            " bytes. Download or export it again, and copy it in binary mode."));
  }

  // Checks that a vector or string lies in the file, but not what its elements point to.
  template <typename Element>
  static bool verify_vector(Verifier& v, const flatbuffers::Table& table, voffset_t field) {
    return table.VerifyOffset(v, field) &&
           v.VerifyVector(table.GetPointer<const flatbuffers::Vector<Element>*>(field));
  }

  static bool verify_string(Verifier& v, const flatbuffers::Table& table, voffset_t field) {
    return table.VerifyOffset(v, field) &&
           v.VerifyString(table.GetPointer<const flatbuffers::String*>(field));
  }

  template <typename Table>
  void verify_each(Verifier& v, Tables<Table> list, std::string_view name) {
    const TableInfo& info = model_schema().table(name);
    for (const Table& table : list) {
      fetcher_.fetch(&table, info, Reach::kAll);
      if (!table.Verify(v)) damaged("one of its ", name, " tables");
      refuse_zeros(&table);
      expansion_.charge(kRowBytes + referenced_bytes(Record(&info, &table)));
    }
  }

  void open_root() {
    fetcher_.fetch_likely();
    const Bytes start = flat_.first(8).read();
    if (start.size() < 8 || as_text(start.subspan(4)) != fb::ModelIdentifier())
      throw ModelError("is not a TensorFlow Lite model.");
    const auto root_offset = load<uint32_t>(start.data());
    if (root_offset == 0 || root_offset >= flat_.size() || root_offset % 4 != 0) {
      damaged("its root table");
    }
    const fb::Model& root = *fb::GetModel(start.data());
    fetcher_.fetch(&root, model_schema().table("Model"), Reach::kOwnFields);
    const flatbuffers::Table& table = untyped(root);
    Verifier v = verifier();
    bool ok = table.VerifyTableStart(v) &&
              table.VerifyField<uint32_t>(v, fb::Model::VT_VERSION, sizeof(uint32_t)) &&
              verify_string(v, table, fb::Model::VT_DESCRIPTION);
    for (const voffset_t field :
         {fb::Model::VT_OPERATOR_CODES, fb::Model::VT_SUBGRAPHS, fb::Model::VT_BUFFERS,
          fb::Model::VT_METADATA_BUFFER, fb::Model::VT_METADATA, fb::Model::VT_SIGNATURE_DEFS,
          fb::Model::VT_EXTERNAL_BUFFER_GROUPS, fb::Model::VT_EXTERNAL_BUFFERS}) {
      ok = ok && verify_vector<uint32_t>(v, table, field);
    }
    if (!ok) damaged("its root table");
    refuse_zeros(&root);
    model_.raw_ = &root;

    verify_each(v, tables(root.operator_codes()), "OperatorCode");
    verify_each(v, tables(root.metadata()), "Metadata");
    verify_each(v, tables(root.signature_defs()), "SignatureDef");
    verify_each(v, tables(root.external_buffer_groups()), "ExternalBufferGroup");
    verify_each(v, tables(root.external_buffers()), "ExternalBuffer");
    for (const fb::OperatorCode& code : tables(root.operator_codes())) {
      model_.op_codes_.emplace_back(code);
    }
    for (const fb::ExternalBuffer& buffer : tables(root.external_buffers())) {
      model_.external_buffers_.emplace_back(buffer.id(), &buffer);
    }
    // As in LiteRT, the first buffer with an id hides the others.
    std::ranges::stable_sort(model_.external_buffers_, {}, &Model::ExternalEntry::first);
  }

  void open_subgraphs() {
    const Tables<fb::SubGraph> graphs(model_.raw_->subgraphs());
    expansion_.charge(graphs.size() * kSubgraphBytes);
    model_.subgraphs_.reserve(graphs.size());
    const TableInfo& info = model_schema().table("SubGraph");
    for (size_t i = 0; i < graphs.size(); ++i) {
      fetcher_.fetch(&graphs[i], info, Reach::kOwnFields);
      const flatbuffers::Table& table = untyped(graphs[i]);
      Verifier v = verifier();
      bool ok = table.VerifyTableStart(v) && verify_string(v, table, fb::SubGraph::VT_NAME) &&
                table.VerifyField<int32_t>(v, fb::SubGraph::VT_DEBUG_METADATA_INDEX, 4);
      for (const voffset_t field : {fb::SubGraph::VT_TENSORS, fb::SubGraph::VT_INPUTS,
                                    fb::SubGraph::VT_OUTPUTS, fb::SubGraph::VT_OPERATORS}) {
        ok = ok && verify_vector<uint32_t>(v, table, field);
      }
      if (!ok) damaged("subgraph ", i);
      refuse_zeros(&table);
      const Subgraph& graph = model_.subgraphs_.emplace_back(model_, graphs[i], i);
      const size_t items = graph.tensor_count() + graph.op_count();
      model_.item_count_ += items;
      expansion_.charge((items * kRowBytes) + graph.name().size());
    }
  }

  TFA_INLINE_CALLEES void open_slice(const Slice& slice) {
    const Subgraph& graph = *slice.graph;
    const Tables<fb::Tensor> tensors(graph.raw().tensors());
    const Tables<fb::Operator> ops(graph.raw().operators());
    if (slice.begin == slice.end) return;
    Verifier v = slice.of == Slice::Of::kOps ? verifier_near(&ops[slice.begin])
                                             : verifier_near(&tensors[slice.begin]);
    Tally tally;
    for (size_t i = slice.begin; i < slice.end && tally.bytes <= expansion_.limit(); ++i) {
      if (slice.of == Slice::Of::kOps) {
        if (!verify(ops[i], v, "Operator")) damaged("operator ", i, " of subgraph ", graph.index());
        tally.add(model_, graph.op(i));
      } else {
        if (i + kLookAhead < tensors.size()) warm_up(&tensors[i + kLookAhead]);
        if (!verify(tensors[i], v, "Tensor")) damaged("tensor ", i, " of subgraph ", graph.index());
        tally.add(model_, tensors[i]);
      }
    }
    expansion_.charge(tally, graph);
  }

  TFA_INLINE_CALLEES void open_buffers(Tables<fb::Buffer> raw, size_t begin, size_t end) {
    const TableInfo& info = model_schema().table("Buffer");
    Verifier v = verifier();
    for (size_t i = begin; i < end; ++i) {
      fetcher_.fetch(&raw[i], info, Reach::kNoBytes);
      if (!raw[i].Verify(v)) damaged("buffer ", i);
      refuse_zeros(&raw[i]);
      Buffer& buffer = model_.buffers_[i];
      buffer.owner = static_cast<uint32_t>(i);
      if (raw[i].data() != nullptr) {
        buffer.storage = Buffer::Storage::kInline;
        buffer.data = model_.range_of(view(raw[i].data()).bytes());
      }
      const Extent extent = extent_of(raw[i]);
      if (!buffer.data.empty() || !extent.is_set()) continue;
      if (fits(extent.offset, extent.size, model_.bytes_.size())) {
        buffer.storage = Buffer::Storage::kOffset;
        buffer.data = model_.bytes_.subspan(extent.offset, extent.size);
      } else {
        buffer.storage = Buffer::Storage::kOutOfRange;
      }
    }
  }

  void find_shared_buffers() {
    std::vector<Buffer>& buffers = model_.buffers_;
    std::vector<uint32_t> order;
    order.reserve(buffers.size());
    for (const Buffer& buffer : buffers) {
      if (!buffer.data.empty()) order.push_back(buffer.owner);
    }
    const auto position = [&](uint32_t i) {
      return std::tuple(buffers[i].data.offset(), buffers[i].data.size(), i);
    };
    // Writers lay buffers out forwards or backwards, so the sort is seldom needed.
    if (!order.empty() && position(order.back()) < position(order.front())) {
      std::ranges::reverse(order);
    }
    if (!std::ranges::is_sorted(order, {}, position)) std::ranges::sort(order, {}, position);

    const Buffer* previous = &kNoBuffer;
    uint64_t covered_to = 0;
    uint64_t distinct_bytes = 0;
    for (const uint32_t i : order) {
      Buffer& buffer = buffers[i];
      if (buffer.data.offset() == previous->data.offset() &&
          buffer.data.size() == previous->data.size()) {
        buffer.owner = previous->owner;
        continue;
      }
      previous = &buffer;
      const uint64_t begin = buffer.data.offset();
      const uint64_t end = std::max(covered_to, begin + buffer.data.size());
      model_.data_bytes_ += end - std::max(covered_to, begin);
      covered_to = end;
      distinct_bytes += buffer.data.size();
    }
    expansion_.charge(distinct_bytes);
  }

  // An answer that looks at the start of one constant is likely to look at that of each.
  void expect_heads() const {
    std::map<const File*, std::vector<FileRange>> heads;
    for (const Buffer& buffer : model_.buffers_) {
      const File* file = buffer.data.file();
      if (file != nullptr && !file->is_whole())
        heads[file].push_back(buffer.data.first(kHeadBytes));
    }
    for (auto& [file, ranges] : heads) file->expect(std::move(ranges));
  }

  Model& model_;
  const File& file_;
  FileRange flat_;
  TableFetcher fetcher_;
  Expansion expansion_;
};

Model::Model(const File& file, const FindFile& find_file) : bytes_(file.all()) {
  Opener(*this, file).open(find_file);
}

}  // namespace tfa
