// The lists of arrays and streams that a call takes. They refer to what they are made from and do not copy
// it, so use them only as arguments.
#pragma once

#include <cstddef>
#include <hyfft/field.hpp>
#include <hyfft/types.hpp>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace hyfft {

namespace detail {

/// What a binding may know of an array besides its address.
struct ArraySize {
  Index bytes = 0;
  Index real_bytes = 0;  // of one of its reals; zero if nothing is known
};

/// Pointers of any one type.
struct Pointers {
  const void* list = nullptr;  // `count` pointers; null stands for `lone`
  std::size_t count = 0;
  const void* lone = nullptr;
  const Field* field = nullptr;  // where they come from, if from a field
  ArraySize size{};              // of `lone`
};

/// Structs of any one type, side by side.
struct Structs {
  const void* first = nullptr;
  std::size_t count = 0;
  const ArraySize* sizes = nullptr;  // if known: one for each array of each struct
};

struct Product {
  Pointers multiplier;
  Element element = Element::real32;  // of the multiplier
  Pointers output;
};

}  // namespace detail

/// One pointer per layout: a field, a vector, a braced list or, for a lone layout, a pointer.
template <class T>
class Arrays {
  using Value = std::remove_const_t<T>;
  using Owner = std::conditional_t<std::is_const_v<T>, const Field<Value>, Field<Value>>;

 public:
  Arrays(T* lone) : pointers_{nullptr, 1, lone} {}
  Arrays(std::initializer_list<T*> list) : pointers_{std::data(list), list.size()} {}
  template <class U, class = std::enable_if_t<std::is_same_v<U, T> || std::is_same_v<U, Value>>>
  Arrays(const std::vector<U*>& list) : pointers_{list.data(), list.size()} {}
  Arrays(Owner& field)
      : pointers_{field.core_.pointers().data(), field.core_.pointers().size(), nullptr, &field.core_} {}

 private:
  template <class V, class M>
  friend class Plan;
  template <class V>
  friend class MultiplierArrays;
  template <class V>
  friend class Reshape;
  template <class V>
  friend class Halo;
  template <class V>
  friend class PmeSolver;
  template <class V>
  friend class Pme;
  detail::Pointers pointers_;
};

/// A multiplier for a field of `Value`: like `Arrays`, of the real or the complex type of its precision.
template <class Value>
class MultiplierArrays {
 public:
  template <class T>
  MultiplierArrays(const T* lone) : MultiplierArrays(Arrays<const T>(lone)) {}
  template <class T>
  MultiplierArrays(std::initializer_list<T*> list)
      : pointers_{std::data(list), list.size()}, element_(element_of<T>()) {}
  template <class T>
  MultiplierArrays(const std::vector<T*>& list) : MultiplierArrays(Arrays<const T>(list)) {}
  template <class T>
  MultiplierArrays(const Field<T>& field) : MultiplierArrays(Arrays<const T>(field)) {}

 private:
  template <class V, class M>
  friend class Plan;

  template <class T>
  explicit MultiplierArrays(Arrays<const T> arrays)
      : pointers_(arrays.pointers_), element_(element_of<T>()) {}

  template <class T>
  static constexpr detail::Element element_of() {
    using Traits = detail::Traits<std::remove_const_t<T>>;
    static_assert(std::is_same_v<typename Traits::Complex, typename detail::Traits<Value>::Complex>,
                  "a multiplier has its field's precision");
    return Traits::element;
  }

  detail::Pointers pointers_;
  detail::Element element_;
};

/// One result of a convolution: what the spectrum is multiplied by, and where the field then goes. It may be
/// kept for as long as the fields or vectors that it refers to. It takes no braced lists, which would not
/// last.
template <class Value>
struct Product {
  template <class By, class To>
  Product(const By& by, To&& to) : multiplier(by), output(to) {}

  MultiplierArrays<Value> multiplier;
  Arrays<Value> output;
};

/// One `T` for each box of a `Pme`: a vector, a braced list or, for a lone box, a `T`.
template <class T>
class PerBox {
 public:
  PerBox(const T& lone) : structs_{&lone, 1} {}
  PerBox(std::initializer_list<T> list) : structs_{std::data(list), list.size()} {}
  PerBox(const std::vector<T>& list) : structs_{list.data(), list.size()} {}

 private:
  template <class V>
  friend class Pme;
  detail::Structs structs_;
};

/// One stream per entry of `Plan::devices()`: a vector, a braced list or, for a lone device, a stream. Those
/// of the helpers may be left out together, and are then CUDA's stream 0.
class Streams {
 public:
  Streams(Stream lone) : pointers_{nullptr, 1, lone} {}
  Streams(std::initializer_list<Stream> list) : pointers_{std::data(list), list.size()} {}
  Streams(const std::vector<Stream>& list) : pointers_{list.data(), list.size()} {}

 private:
  template <class V, class M>
  friend class Plan;
  template <class V>
  friend class Reshape;
  template <class V>
  friend class Halo;
  template <class V>
  friend class PmeSolver;
  template <class V>
  friend class Pme;
  detail::Pointers pointers_;
};

}  // namespace hyfft
