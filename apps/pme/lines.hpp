// A text file as lines of words, with errors that name the line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/common/common.hpp"

namespace app {

class Lines {
 public:
  /// `path` is used only in error messages.
  Lines(std::string path, std::string text);

  /// Moves on to the next line that has words, and returns false if there is none. A # starts a comment.
  bool advance();

  [[nodiscard]] Index line() const { return line_; }
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }

  /// These parse a word of the current line. They throw unless it is a finite number, or a whole number
  /// within the bounds.
  [[nodiscard]] double number(std::size_t word) const;
  [[nodiscard]] Index whole_number(std::size_t word, Index least, Index most, std::string_view what) const;

  /// A word of the current line, made safe to print.
  [[nodiscard]] std::string quoted(std::size_t word) const;

  template <class... Arguments>
  [[noreturn]] void fail_at(Index line, fmt::format_string<Arguments...> format,
                            Arguments&&... arguments) const {
    app::fail("'{}', line {}: {}", path_, line, fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  template <class... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    fail_at(line_, format, std::forward<Arguments>(arguments)...);
  }

 private:
  std::string_view take_line();

  std::string path_;
  std::string text_;
  std::size_t next_ = 0;  // in the text
  Index line_ = 0;
  std::vector<std::string_view> words_;
};

}  // namespace app
