int goCallback(int n);

int c_square(int n) {
  return n * n;
}

int c_calls_back(int n) {
  return goCallback(n) + 1;
}
