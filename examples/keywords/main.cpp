// Listens to 16 kHz PCM, and prints each "yes" or "no" that it hears.
#include <algorithm>
#include <ingot/ingot.hpp>

#include "semihosting.hpp"
#include "spotter.hpp"

namespace {

constexpr const char* classes[] = {"silence", "unknown", "yes", "no"};
constexpr int class_count = std::size(classes);
constexpr int first_word = 2;
constexpr int run_ms = 20;

// The mean score of each class over the latest results.
class Smoother {
 public:
  void add(std::span<const std::int8_t, class_count> scores) {
    for (int i = 0; i < class_count; ++i) recent_[i][next_] = scores[i] - INT8_MIN;
    next_ = (next_ + 1) % results;
  }
  [[nodiscard]] int percent(int which) const {
    int total = 0;
    for (const int score : recent_[which]) total += score;
    return 100 * total / (256 * results);
  }

 private:
  static constexpr int results = 3;
  int recent_[class_count][results] = {};
  int next_ = 0;
};

constexpr int least_percent = 80;
constexpr int hold_off_ms = 1000;  // a word stays in the window for about this long

ingot::Network<spotter::Model, ingot::Backends<ingot::CpuAcc>, ingot::ReuseInputs> net;

}  // namespace

int main() {
  const board::Console microphone;
  Smoother smoother;
  ingot::Text<40> last_scores;
  int quiet_until = 0;
  for (int now = run_ms; microphone.read(net.input<0>().data(), net.input<0>().size_bytes()); now += run_ms) {
    if (!net.run().ok()) return 1;
    if (now % (CLASSIFIER_PERIOD * run_ms) != 0) continue;  // the scores are still the same
    smoother.add(net.output<0>());
    last_scores = {};
    for (const int score : net.output<0>()) last_scores << " " << score;
    for (int word = first_word; word < class_count; ++word) {
      if (now < quiet_until || smoother.percent(word) < least_percent) continue;
      board::log(
          (ingot::Text<40>{} << classes[word] << " (" << smoother.percent(word) << "% at " << now << " ms)\n")
              .data());
      quiet_until = now + hold_off_ms;
    }
  }
  board::log((ingot::Text<60>{} << "last scores:" << last_scores.data() << "\n").data());
  return 0;
}
