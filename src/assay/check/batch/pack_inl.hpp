// Highway compiles this file once for each instruction set, so its guard is one that toggles.
#if defined(ASSAY_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_PACK_INL
#undef ASSAY_PACK_INL
#else
#define ASSAY_PACK_INL
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <new>

HWY_BEFORE_NAMESPACE();
namespace assay::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Arithmetic on several vector registers as on one. Sparse rows spend more time on indices and on waiting
/// for the last result than on arithmetic, and the registers of a pack share that time.
template <class Tag, std::size_t... part>
struct Pack {
  struct Vector {
    hn::Vec<Tag> at[sizeof...(part)];
  };
  struct Mask {
    hn::Mask<Tag> at[sizeof...(part)];
  };

  static constexpr std::size_t part_lanes = hn::MaxLanes(Tag());
  static constexpr std::size_t lanes = sizeof...(part) * part_lanes;

  static HWY_INLINE Vector all(double value) { return {((void)part, hn::Set(Tag(), value))...}; }
  static HWY_INLINE Vector add(Vector a, Vector b) { return {hn::Add(a.at[part], b.at[part])...}; }
  static HWY_INLINE Vector mul(Vector a, Vector b) { return {hn::Mul(a.at[part], b.at[part])...}; }
  static HWY_INLINE Vector plus_product(Vector sum, Vector a, Vector b) { return add(sum, mul(a, b)); }
  static HWY_INLINE Vector div(Vector a, Vector b) { return {hn::Div(a.at[part], b.at[part])...}; }
  static HWY_INLINE Vector max(Vector a, Vector b) { return {hn::Max(a.at[part], b.at[part])...}; }
  static HWY_INLINE Vector min(Vector a, Vector b) { return {hn::Min(a.at[part], b.at[part])...}; }

  static HWY_INLINE Mask nowhere() { return {((void)part, hn::MaskFalse(Tag()))...}; }
  static HWY_INLINE Mask equal(Vector a, Vector b) { return {hn::Eq(a.at[part], b.at[part])...}; }
  static HWY_INLINE Mask greater(Vector a, Vector b) { return {hn::Gt(a.at[part], b.at[part])...}; }
  static HWY_INLINE Mask not_finite(Vector a) { return {hn::Not(hn::IsFinite(a.at[part]))...}; }
  static HWY_INLINE Mask both(Mask a, Mask b) { return {hn::And(a.at[part], b.at[part])...}; }
  static HWY_INLINE Mask either(Mask a, Mask b) { return {hn::Or(a.at[part], b.at[part])...}; }
  static HWY_INLINE bool any(Mask a) { return (!hn::AllFalse(Tag(), a.at[part]) || ...); }

  static HWY_INLINE Vector choose(Mask where, Vector yes, Vector no) {
    return {hn::IfThenElse(where.at[part], yes.at[part], no.at[part])...};
  }
  static HWY_INLINE Vector only(Mask where, Vector a) {
    return {hn::IfThenElseZero(where.at[part], a.at[part])...};
  }

  static HWY_INLINE Vector load(const double* vectors, std::size_t index) {
    return {hn::Load(Tag(), vectors + index * lanes + part * part_lanes)...};
  }
  static HWY_INLINE void store(double* vectors, std::size_t index, Vector value) {
    (hn::Store(value.at[part], Tag(), vectors + index * lanes + part * part_lanes), ...);
  }

  /// An array of vectors, all zero at first.
  class Vectors {
   public:
    explicit Vectors(std::size_t count) : numbers_(hwy::AllocateAligned<double>((count + reach) * lanes)) {
      if (!numbers_) throw std::bad_alloc();
      std::fill_n(numbers_.get(), (count + reach) * lanes, 0.0);
    }
    /// For a pass through the array in either direction, whose pace is too uneven for the processor to
    /// foresee.
    HWY_INLINE void fetch_after(std::size_t index) const { fetch(index + reach); }
    HWY_INLINE void fetch_before(std::size_t index) const { fetch(std::max(index, reach) - reach); }
    HWY_INLINE Vector operator[](std::size_t index) const { return load(numbers_.get(), index); }
    HWY_INLINE void set(std::size_t index, Vector value) { store(numbers_.get(), index, value); }
    HWY_INLINE double& at(std::size_t index, std::size_t lane) const {
      return numbers_.get()[index * lanes + lane];
    }

   private:
    static constexpr std::size_t reach = 64;
    static constexpr std::size_t cache_line = 64 / sizeof(double);

    HWY_INLINE void fetch(std::size_t index) const {
      // GCC rejects hwy::Prefetch here in a build without optimisation.
      for (std::size_t lane = 0; lane < lanes; lane += cache_line) __builtin_prefetch(&at(index, lane));
    }

    hwy::AlignedFreeUniquePtr<double[]> numbers_;
  };
};

using OnePoint = Pack<hn::CappedTag<double, 1>, 0>;
using ManyPoints = Pack<hn::ScalableTag<double>, 0, 1>;

}  // namespace assay::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
