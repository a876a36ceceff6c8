// Has one fault of each kind, to show that the sanitizers' reports reach scripts/sanitize.
#include <climits>
#include <thread>

int main(int count, char** /*words*/) {
  int shared = INT_MAX;
  shared += count;
  std::jthread racer([&] { shared = 1; });
  shared = 2;
  racer.join();
  const int* freed = new int(shared);
  delete freed;
  return *freed;
}
