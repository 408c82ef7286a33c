#include "serde/encodings/strings/pattern_walk.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <span>
#include <utility>

namespace colstash::detail::strings {
namespace {

using Meaning = Draft::Meaning;

// Drafts that prove to be constant become text, so there may be more of them than fields.
constexpr std::size_t kMaxDrafts = 2 * Pattern::kMaxFields;
constexpr std::size_t kWideDigits = std::size_t{2} * kGroupDigits;
constexpr std::size_t kLongestRun = Pattern::kMaxFields * kWideDigits;
// More words than this in a row are a message, which does better as a whole.
constexpr std::size_t kMostWordsInARow = 2;

constexpr std::array<std::string_view, 12> kMonths{"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};

constexpr auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };
constexpr auto is_letter = [](char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; };
constexpr auto is_lower_hex = [](char byte) { return byte >= 'a' && byte <= 'f'; };
constexpr auto is_upper_hex = [](char byte) { return byte >= 'A' && byte <= 'F'; };
constexpr auto is_sign = [](char byte) { return byte == '-' || byte == '+' || byte == ' '; };

template <class Test>
bool has_at(std::string_view text, std::size_t at, Test test) {
  return at < text.size() && test(text[at]);
}

template <class Test>
std::string_view leading(std::string_view text, Test test) {
  std::size_t size = 0;
  while (size <= kLongestRun && has_at(text, size, test)) {
    ++size;
  }
  return text.substr(0, size);
}

std::uint64_t number_in(std::string_view digits, Notation notation = Notation::decimal) {
  std::uint64_t number = 0;
  std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), number,
                  is_hex(notation) ? 16 : 10);
  return number;
}

// Equal for runs that differ only in their digits.
std::uint64_t hash_of_letters(std::string_view run) {
  std::uint64_t hash = 0;
  for (const char byte : run) {
    hash = is_digit(byte) ? hash : hash * 31 + static_cast<std::uint8_t>(byte);
  }
  return hash;
}

// Such as 120000.
bool is_compact_clock(std::string_view digits) {
  return (digits.size() == 4 || digits.size() == 6) && digits.substr(0, 2) < "24" &&
         digits[2] < '6' && (digits.size() == 4 || digits[4] < '6');
}

// Such as 20240131 or 20240131120000.
bool is_compact_date(std::string_view digits) {
  const auto within = [&](std::size_t at, std::string_view low, std::string_view high) {
    return digits.substr(at, 2) >= low && digits.substr(at, 2) <= high;
  };
  return digits.size() >= 8 && within(0, "19", "20") && within(4, "01", "12") &&
         within(6, "01", "31") && (digits.size() == 8 || is_compact_clock(digits.substr(8)));
}

// Each take_...() either moves the live rows past what it is named for, dropping those that lack
// it, or returns false having done nothing.
class Walker {
 public:
  Walker(const Examples& examples, Rows rows)
      : examples_(examples), rests_(examples.values), live_(rows), all_votes_(votes(rows)) {}

  Walk walk() && {
    while (walk_.whole == 0 && 4 * votes(live_) >= all_votes_ && text_size_ <= Pattern::kMaxText &&
           walk_.drafts.size() < kMaxDrafts) {
      step();
    }
    return std::move(walk_);
  }

 private:
  static constexpr int kEnd = -1;

  std::size_t votes(Rows rows) const { return examples_.votes(rows); }
  bool nearly_all(Rows rows) const { return examples_.nearly_all(rows, live_); }

  template <class Test>
  Rows tokens_where(Test test) const {
    return rows_where(live_, [&](std::size_t row) { return test(tokens_[row]); });
  }

  template <class Test>
  void scan(Test test) {
    for_each_row(live_, [&](std::size_t row) { tokens_[row] = leading(rests_[row], test); });
  }

  Rows commonest_length(Rows rows) const {
    return examples_.commonest(rows, [&](std::size_t row) { return tokens_[row].size(); });
  }

  // The length that nearly all the tokens of `rows` keep within, by `order`.
  template <class Order>
  std::size_t usual_limit(Rows rows, Order order) const {
    PerRow<std::size_t> lengths{};
    std::size_t count = 0;
    for_each_row(rows & examples_.voters,
                 [&](std::size_t row) { lengths[count++] = tokens_[row].size(); });
    const std::span<std::size_t> found(lengths.data(), count);
    std::ranges::nth_element(found, found.begin() + static_cast<std::ptrdiff_t>(count / 10), order);
    return lengths[count / 10];
  }
  std::size_t usual_longest(Rows rows) const { return usual_limit(rows, std::greater<>()); }

  // What comes next in a row, with all digits alike.
  int next_of(std::size_t row) const {
    const std::string_view rest = rests_[row];
    if (rest.empty()) {
      return kEnd;
    }
    return is_digit(rest.front()) ? '0' : static_cast<std::uint8_t>(rest.front());
  }

  void step() {
    const Rows alike = examples_.commonest(live_, [&](std::size_t row) { return next_of(row); });
    const int next = next_of(first_of(alike));
    if (take_month(next) || take_hex() || (alike != live_ && take_sign()) ||
        (!nearly_all(alike) && take_word())) {
      return;
    }
    live_ = alike;
    if (next == kEnd) {
      walk_.whole = 4 * votes(live_) >= all_votes_ ? live_ : 0;
    } else if (next == '0') {
      take_decimal();
    } else {
      walk_.suffix += static_cast<char>(next);
      ++text_size_;
      for_each_row(live_, [&](std::size_t row) { rests_[row].remove_prefix(1); });
    }
  }

  // Adds a field that holds the first `length(token)` bytes of each token.
  template <class Length, class Number>
  void add(PatternField field, Meaning meaning, Length length, Number number) {
    Draft& draft = walk_.drafts.emplace_back(Draft{std::move(field), meaning, live_});
    draft.field.before = std::exchange(walk_.suffix, {});
    for_each_row(live_, [&](std::size_t row) {
      const std::string_view text = tokens_[row].substr(0, length(tokens_[row]));
      draft.texts[row] = text;
      draft.numbers[row] = number(text);
      tokens_[row].remove_prefix(text.size());
      rests_[row].remove_prefix(text.size());
    });
    words_in_a_row_ = meaning == Meaning::other_word ? words_in_a_row_ + 1 : 0;
  }

  void add_exact(Notation notation, std::size_t digits) {
    add(
        {.before = {},
         .width = static_cast<std::uint32_t>(digits),
         .wide = digits > kGroupDigits,
         .notation = notation,
         .exact = true},
        Meaning::number, [&](std::string_view) { return digits; },
        [&](std::string_view text) { return number_in(text, notation); });
  }

  void add_words(const std::vector<std::string>& words, Meaning meaning) {
    const auto index_of = [&](std::string_view word) {
      return static_cast<std::size_t>(std::ranges::find(words, word) - words.begin());
    };
    live_ = tokens_where([&](std::string_view token) { return index_of(token) < words.size(); });
    add({.before = {}, .notation = Notation::word, .words = words}, meaning,
        std::mem_fn(&std::string_view::size), index_of);
  }

  // The distinct tokens of `rows`, or none if one will do or more are likely to be unseen.
  std::vector<std::string> few_words(Rows rows) const {
    std::vector<std::string> words;
    std::size_t common_words = 0;
    Rows covered = rows;
    while (rows != 0 && nearly_all(covered)) {
      const std::string_view word = tokens_[first_of(rows)];
      const Rows alike = rows_where(rows, [&](std::size_t row) { return tokens_[row] == word; });
      const bool fits =
          words.size() < PatternField::kMaxWords && word.size() <= PatternField::kLongestWord;
      if (fits) {
        words.emplace_back(word);
      }
      if (fits && votes(alike) > 1) {
        ++common_words;
      } else {
        covered &= ~alike;
      }
      rows &= ~alike;
    }
    std::ranges::sort(words);
    return common_words > 1 && nearly_all(covered) ? words : std::vector<std::string>();
  }

  bool take_word() {
    if (words_in_a_row_ == kMostWordsInARow) {
      return false;
    }
    scan(is_letter);
    const std::vector<std::string> words = few_words(live_);
    if (!words.empty()) {
      add_words(words, Meaning::other_word);
    }
    return !words.empty();
  }

  // Signs, or the spaces that pad a number.
  bool take_sign() {
    scan(is_sign);
    const Rows rows = rows_where(
        live_, [&](std::size_t row) { return has_at(rests_[row], tokens_[row].size(), is_digit); });
    if (!nearly_all(rows)) {
      return false;
    }
    const std::vector<std::string> signs = few_words(rows);
    if (!signs.empty()) {
      add_words(signs, Meaning::sign);
    }
    return !signs.empty();
  }

  template <class Test>
  bool follows(Test test) const {
    return !walk_.suffix.empty() && test(walk_.suffix.back());
  }

  bool take_month(int next) {
    if (follows(is_letter) ||
        std::ranges::none_of(kMonths, [&](auto month) { return month.front() == next; })) {
      return false;
    }
    scan(is_letter);
    for (const std::size_t length : {std::size_t{3}, std::string_view::npos}) {
      const auto shortened = [&](std::string_view month) { return month.substr(0, length); };
      const auto is_month = [&](auto token) {
        return std::ranges::count(kMonths, token, shortened);
      };
      if (nearly_all(tokens_where([&](auto token) { return is_month(token) > 0; }))) {
        std::vector<std::string> months(kMonths.size());
        std::ranges::transform(kMonths, months.begin(), shortened);
        add_words(months, Meaning::month_name);
        return true;
      }
    }
    return false;
  }

  bool take_hex() {
    if (follows([](char byte) { return is_lower_hex(byte) || is_upper_hex(byte); })) {
      return false;  // The run was refused at its start.
    }
    std::size_t lower = 0;
    std::size_t upper = 0;
    for_each_row(live_, [&](std::size_t row) {
      const std::string_view rest = rests_[row];
      const std::size_t at = leading(rest, is_digit).size();
      lower += has_at(rest, at, is_lower_hex) ? 1 : 0;
      upper += has_at(rest, at, is_upper_hex) ? 1 : 0;
    });
    return lower + upper > 0 && (lower >= upper ? take_hex(Notation::lower_hex, is_lower_hex)
                                                : take_hex(Notation::upper_hex, is_upper_hex));
  }

  // Hex has letters that differ from row to row, among digits, and is not the start of a word.
  template <class Test>
  bool take_hex(Notation notation, Test is_hex_letter) {
    scan([&](char byte) { return is_digit(byte) || is_hex_letter(byte); });
    const Rows rows = rows_where(live_, [&](std::size_t row) {
      const std::size_t size = tokens_[row].size();
      return size >= kGroupDigits || (size > 0 && !has_at(rests_[row], size, is_letter));
    });
    if (3 * votes(rows) < votes(live_)) {
      return false;
    }
    PerRow<std::uint64_t> letters{};
    for_each_row(rows, [&](std::size_t row) { letters[row] = hash_of_letters(tokens_[row]); });
    const Rows alike = examples_.commonest(rows, [&](std::size_t row) { return letters[row]; });
    // Once there has been hex, any row will do to show more.
    if (notation == last_hex_ ? alike == rows : examples_.nearly_all(alike, rows)) {
      return false;
    }
    const Rows with_digits =
        tokens_where([](auto token) { return std::ranges::any_of(token, is_digit); });
    if (notation != last_hex_ && 4 * votes(rows & with_digits) < votes(rows)) {
      return false;
    }
    live_ = rows;
    last_hex_ = notation;
    add_run(notation);
    return true;
  }

  void take_decimal() {
    const bool dotted = walk_.suffix == "." && !walk_.drafts.empty();
    scan(is_digit);
    if (!take_compact_time()) {
      add_run(Notation::decimal);
    }
    if (!dotted && votes(live_) > 0) {
      take_fraction();
    }
  }

  bool take_compact_time() {
    const bool after_date = walk_.drafts.size() == compact_date_end_ && walk_.suffix.size() == 1;
    const Rows rows =
        commonest_length(tokens_where(after_date ? is_compact_clock : is_compact_date));
    if (!nearly_all(rows)) {
      return false;
    }
    live_ = rows;
    if (!after_date) {
      compact_date_end_ = walk_.drafts.size() + 3;
      add_exact(Notation::decimal, 4);
    }
    while (!tokens_[first_of(live_)].empty()) {
      add_exact(Notation::decimal, 2);
    }
    return true;
  }

  // Keeps the rows that `fits(token, width)`, for the least of the widths that keep the most.
  template <class Fits>
  std::uint32_t keep_best_width(std::size_t least, std::size_t most, Fits fits) {
    std::size_t best = least;
    Rows kept = 0;
    for (std::size_t width = least; width <= most && kept != live_; ++width) {
      const Rows rows = tokens_where([&](std::string_view token) { return fits(token, width); });
      if (examples_.weight(rows) > examples_.weight(kept)) {
        best = width;
        kept = rows;
      }
    }
    live_ = kept;
    return static_cast<std::uint32_t>(best);
  }

  // Adds the fields for a run of digits. A long one has exact groups cut from its right.
  void add_run(Notation notation) {
    const std::size_t shortest = usual_limit(live_, std::less<>());
    const std::size_t longest = usual_longest(live_);
    std::vector<std::size_t> groups;
    std::size_t cut = 0;
    while (longest - cut > kWideDigits) {
      cut += groups.emplace_back(shortest > cut + kWideDigits ? kWideDigits : kGroupDigits);
    }
    if (shortest == longest && (is_hex(notation) || cut > 0) && nearly_all(padded_to(longest))) {
      live_ = padded_to(longest);
      add_exact(notation, longest - cut);
    } else {
      add_head(notation, longest - cut > kGroupDigits, cut);
    }
    for (; !groups.empty(); groups.pop_back()) {
      add_exact(notation, groups.back());
    }
  }

  // The rows of just this length, unless a hint shows that numbers grow past it.
  Rows padded_to(std::size_t length) const {
    const Rows rows = tokens_where([&](auto token) { return token.size() == length; });
    const Rows zeros = tokens_where([](auto token) { return token.starts_with('0'); });
    return rows == live_ || (rows & zeros) != 0 || length > kWideDigits ? rows : 0;
  }

  // Adds a field for all but the last `cut` digits.
  void add_head(Notation notation, bool wide, std::size_t cut) {
    PatternField field{.before = {}, .wide = wide, .notation = notation};
    const std::size_t most = field.most_digits();
    field.width = keep_best_width(1, most, [&](std::string_view token, std::size_t width) {
      return token.size() == cut + width ||
             (token.size() > cut + width && token.size() <= cut + most && token.front() != '0');
    });
    add(
        std::move(field), Meaning::number, [&](auto token) { return token.size() - cut; },
        [&](std::string_view text) { return number_in(text, notation); });
  }

  // Only one of varying length: any other is a point and a padded number.
  void take_fraction() {
    Rows dotted = 0;
    for_each_row(live_, [&](std::size_t row) {
      const std::string_view rest = rests_[row];
      const std::size_t digits =
          rest.starts_with('.') ? leading(rest.substr(1), is_digit).size() : 0;
      tokens_[row] = rest.substr(0, digits == 0 ? 0 : digits + 1);
      const std::string_view after = rest.substr(tokens_[row].size());
      dotted |= Rows{after.starts_with('.') && has_at(after, 1, is_digit)} << row;
    });
    const auto digits_of = [](std::string_view token) {
      return token.substr(token.empty() ? 0 : 1);
    };
    const std::size_t longest = usual_longest(live_);
    if (longest == 0 || longest > kWideDigits || 2 * votes(dotted) > votes(live_)) {
      return;
    }
    const Rows before = live_;
    const auto scale = static_cast<std::uint32_t>(longest - 1);
    const std::uint32_t width = keep_best_width(0, scale, [&](auto token, std::size_t least) {
      const std::size_t size = digits_of(token).size();
      return size == least || (size > least && size <= scale && token.back() != '0');
    });
    if (width == scale || commonest_length(live_) == live_ ||
        5 * votes(live_) < 4 * votes(before)) {
      live_ = before;
      return;
    }
    add({.before = {},
         .width = width,
         .wide = scale >= kGroupDigits,
         .notation = Notation::fraction,
         .scale = scale},
        Meaning::number, std::mem_fn(&std::string_view::size), [&](std::string_view text) {
          return number_in(digits_of(text)) * power(10, scale - digits_of(text).size());
        });
  }

  const Examples& examples_;
  PerRow<std::string_view> rests_;
  PerRow<std::string_view> tokens_{};  // The start of each rest, as last scanned.
  Rows live_;
  std::size_t all_votes_;
  Walk walk_;
  std::size_t text_size_ = 0;
  std::size_t words_in_a_row_ = 0;
  std::size_t compact_date_end_ = kMaxDrafts;  // The count of drafts after the last such date.
  Notation last_hex_ = Notation::decimal;
};

}  // namespace

Walk walk_examples(const Examples& examples, Rows rows) {
  return Walker(examples, rows).walk();
}

}  // namespace colstash::detail::strings
