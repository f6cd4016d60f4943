// Calls C++ functions with known arguments.
#include <string>

namespace shop {

enum class State : unsigned char { kOpen = 1, kClosed = 200 };

struct Base {
  virtual ~Base() = default;
  long serial = 41;
};

class Cart : public Base {
 public:
  bool add(const std::string& item, State state) {
    count_ += static_cast<int>(item.size());
    return state == State::kOpen;
  }

  std::string describe(int width) const { return std::string(count_ + width, ' '); }

 private:
  int count_ = 0;
};

struct Basket : virtual Base {
  Basket(int first, int second) : sum(first + second) {}
  int sum;
};

struct alignas(16) Wide {
  long low, high;
};

long after_wide(long /*a*/, long /*b*/, long /*c*/, long /*d*/, long /*e*/, long /*f*/, long /*g*/,
                Wide wide, int last) {
  return wide.low + last;
}

long price(int cents) {
  return cents;
}

long price(const char* text) {
  return *text;
}

}  // namespace shop

int main() {
  if (shop::after_wide(1, 2, 3, 4, 5, 6, 7, {}, shop::Basket(11, 22).sum) != 33) return 1;
  shop::Cart cart;
  const bool added =
      cart.add("apple", shop::State::kOpen) && !cart.add("pear", shop::State::kClosed);
  return added && !cart.describe(3).empty() && shop::price(5) + shop::price("x") > 0 ? 0 : 1;
}
