// Quicker forms of CXXRTL's slices and arithmetic, to be included before the generated model.
//
// The runtime copies a whole value to reach one slice of it, which makes a core's time grow with the
// square of its lanes. It also extends signs with a branch, which random samples mispredict.
#include <cxxrtl/cxxrtl.h>

namespace cxxrtl {

template <size_t Count> constexpr uint64_t low_bits() { return ~uint64_t{0} >> (64 - Count); }

// The 32 bits or fewer from Start up, and then the rest of the field in the same way.
template <size_t Start, size_t Count> struct field {
    static constexpr size_t here = Count < 32 ? Count : 32, chunk = Start / 32, shift = Start % 32;
    static constexpr bool straddles = shift + here > 32;
    using rest = field<Start + here, Count - here>;

    CXXRTL_ALWAYS_INLINE static void read(const chunk_t *whole, chunk_t *part) {
        uint64_t pair = whole[chunk] | (straddles ? uint64_t{whole[chunk + straddles]} << 32 : 0);
        *part = pair >> shift & low_bits<here>();
        rest::read(whole, part + 1);
    }

    CXXRTL_ALWAYS_INLINE static void write(chunk_t *whole, const chunk_t *part) {
        uint64_t kept = ~(low_bits<here>() << shift), fresh = uint64_t{*part} << shift;
        whole[chunk] = (whole[chunk] & kept) | fresh;
        if (straddles) whole[chunk + straddles] = (whole[chunk + straddles] & kept >> 32) | fresh >> 32;
        rest::write(whole, part + 1);
    }
};

template <size_t Start> struct field<Start, 0> {
    CXXRTL_ALWAYS_INLINE static void read(const chunk_t *, chunk_t *) {}
    CXXRTL_ALWAYS_INLINE static void write(chunk_t *, const chunk_t *) {}
};

#define SLICE_OF(Whole)                                                                     \
    template <size_t Bits, size_t Stop, size_t Start>                                       \
    struct slice_expr<Whole, Stop, Start> : expr_base<slice_expr<Whole, Stop, Start>> {     \
        static constexpr size_t bits = Stop - Start + 1;                                    \
        Whole &whole;                                                                       \
        CXXRTL_ALWAYS_INLINE slice_expr(Whole &whole) : whole(whole) {}                     \
        CXXRTL_ALWAYS_INLINE operator value<bits>() const { return val(); }                 \
        CXXRTL_ALWAYS_INLINE value<bits> val() const {                                      \
            value<bits> part;                                                               \
            field<Start, bits>::read(whole.data, part.data);                                \
            return part;                                                                    \
        }                                                                                   \
        CXXRTL_ALWAYS_INLINE slice_expr &operator=(const value<bits> &part) {               \
            field<Start, bits>::write(whole.data, part.data);                               \
            return *this;                                                                   \
        }                                                                                   \
    };
SLICE_OF(value<Bits>)
SLICE_OF(const value<Bits>)

template <bool Signed, size_t Bits> CXXRTL_ALWAYS_INLINE uint64_t to_word(const value<Bits> &number) {
    uint64_t word = number.data[0] | (Bits > 32 ? uint64_t{number.data[Bits > 32]} << 32 : 0);
    constexpr size_t spare = Signed && Bits < 64 ? 64 - Bits : 0;
    return int64_t(word << spare) >> spare;
}

template <size_t Bits> CXXRTL_ALWAYS_INLINE value<Bits> from_word(uint64_t word) {
    value<Bits> number;
    word &= low_bits<(Bits < 64 ? Bits : 64)>();
    number.data[0] = word;
    if (Bits > 32) number.data[Bits > 32] = word >> 32;
    return number;
}

} // namespace cxxrtl

// In the model's own namespace these hide the runtime's, which still serve empty and wide values.
namespace cxxrtl_design {

#define OPERATOR(name, is_signed, symbol)                                                   \
    template <size_t Y, size_t A, size_t B>                                                 \
    CXXRTL_ALWAYS_INLINE cxxrtl::value<Y> name(const cxxrtl::value<A> &a, const cxxrtl::value<B> &b) { \
        if (Y > 64 || !Y || !A || !B) return cxxrtl_yosys::name<Y>(a, b);                    \
        return cxxrtl::from_word<Y>(cxxrtl::to_word<is_signed>(a) symbol cxxrtl::to_word<is_signed>(b)); \
    }
OPERATOR(add_ss, true, +)
OPERATOR(sub_ss, true, -)
OPERATOR(mul_ss, true, *)
OPERATOR(add_uu, false, +)
OPERATOR(sub_uu, false, -)
OPERATOR(mul_uu, false, *)

} // namespace cxxrtl_design
