// The lists that a call takes. They borrow what they are made from: use them as arguments only.
#pragma once

#include <cstddef>
#include <hyfft/field.hpp>
#include <hyfft/types.hpp>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace hyfft {

namespace detail {

/// Pointers of any one type.
struct Pointers {
  const void* list = nullptr;  // `count` pointers; null stands for `lone`
  std::size_t count = 0;
  const void* lone = nullptr;
  const Field* field = nullptr;  // where they come from, if from a field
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
  detail::Pointers pointers_;
};

/// One stream per entry of `Plan::devices()`: a vector, a braced list or, for a lone device, a stream.
class Streams {
 public:
  Streams(Stream lone) : pointers_{nullptr, 1, lone} {}
  Streams(std::initializer_list<Stream> list) : pointers_{std::data(list), list.size()} {}
  Streams(const std::vector<Stream>& list) : pointers_{list.data(), list.size()} {}

 private:
  template <class V, class M>
  friend class Plan;
  detail::Pointers pointers_;
};

}  // namespace hyfft
