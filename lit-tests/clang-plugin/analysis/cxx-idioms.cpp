// Faults, and right code that looks like them, in the idioms of C++.
// REQUIRES: plugin
// RUN: %clang -fsyntax-only -fplugin=%plugin %mpi_includes -include %S/Inputs/prelude.h \
// RUN:   -Wno-everything -Wbackend-plugin -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <algorithm>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace wrong_raii_timer {
struct Timer {
  ~Timer() { globalSum(1); }
};
void f() {
  if (myRank() == 0) {
    Timer t;
    work(0);
  } // expected-warning {{ranks}}
}
} // namespace wrong_raii_timer

namespace right_raii_timer_early_return {
struct Timer {
  Timer() { syncAll(); }
  ~Timer() { globalSum(1); }
};
void f() {
  Timer t;
  if (myRank())
    return;
  work(0);
}
} // namespace right_raii_timer_early_return

namespace wrong_unique_ptr_reset {
struct Win {
  ~Win() { syncAll(); }
};
void f() {
  auto w = std::make_unique<Win>();
  if (myRank() == 0)
    w.reset(); // expected-warning {{ranks}}
  globalSum(1);
}
} // namespace wrong_unique_ptr_reset

namespace wrong_make_unique_ctor {
struct Solver {
  Solver(int) { syncAll(); }
};
void f() {
  std::unique_ptr<Solver> s;
  if (myRank() < 2)
    s = std::make_unique<Solver>(1); // expected-warning {{ranks}}
}
} // namespace wrong_make_unique_ctor

namespace wrong_emplace_ctor {
struct Block {
  Block(int) { syncAll(); }
};
void f() {
  std::vector<Block> b;
  for (int i = myRank(); i < 9; i += rankCount())
    b.emplace_back(i); // expected-warning {{ranks}}
}
} // namespace wrong_emplace_ctor

namespace wrong_map_keys {
void f() {
  std::map<int, double> m;
  m[myRank()] = 1;
  if (myRank())
    m[99] = 2;
  for (auto &[k, v] : m)
    globalSum(k); // expected-warning {{ranks}}
}
} // namespace wrong_map_keys

namespace right_map_values {
void f() {
  std::map<std::string, int> m;
  m["a"] = myRank();
  m["b"] = 2;
  for (auto &kv : m)
    globalSum(kv.second);
}
} // namespace right_map_values

namespace wrong_for_each_lambda {
void f() {
  std::vector<int> v(myRank());
  std::for_each(v.begin(), v.end(), [](int x) { globalSum(x); }); // expected-warning {{ranks}}
}
} // namespace wrong_for_each_lambda

namespace wrong_any_of {
void f() {
  std::vector<int> v(4, myRank());
  if (std::any_of(v.begin(), v.end(), [](int x) { return x > 1; }))
    syncAll(); // expected-warning {{ranks}}
}
} // namespace wrong_any_of

namespace wrong_accumulate {
void f() {
  std::vector<int> v(4);
  v[0] = myRank();
  if (std::accumulate(v.begin(), v.end(), 0) > 1)
    syncAll(); // expected-warning {{ranks}}
}
} // namespace wrong_accumulate

namespace right_string_bcast {
static void share(std::string &s) {
  int n = s.size();
  MPI_Bcast(&n, 1, MPI_INT, 0, WORLD);
  s.resize(n);
  MPI_Bcast(&s[0], n, MPI_CHAR, 0, WORLD);
}
void f() {
  std::string s;
  if (myRank() == 0)
    std::cin >> s;
  share(s);
  if (s == "run")
    syncAll();
  std::istringstream in(s);
  int n;
  while (in >> n)
    syncAll();
}
} // namespace right_string_bcast

namespace right_vector_resize_nonroot {
void f() {
  std::vector<int> v;
  if (myRank() == 0)
    v = {1, 2, 3};
  int n = v.size();
  MPI_Bcast(&n, 1, MPI_INT, 0, WORLD);
  if (myRank() != 0)
    v.resize(n);
  MPI_Bcast(v.data(), v.size(), MPI_INT, 0, WORLD);
  for (int x : v)
    if (x)
      syncAll();
}
} // namespace right_vector_resize_nonroot

namespace wrong_vector_not_resized {
void f() {
  std::vector<int> v;
  if (myRank() == 0)
    v = {1, 2, 3};
  MPI_Bcast(v.data(), v.size(), MPI_INT, 0, WORLD); // expected-warning {{ranks}}
}
} // namespace wrong_vector_not_resized

namespace right_template_bcast {
template <class T> void share(T &x) { MPI_Bcast(&x, sizeof x, MPI_BYTE, 0, WORLD); }
struct C {
  int n;
  bool on;
  void load() {
    if (!myRank())
      std::cin >> n >> on;
    share(n);
    share(on);
  }
};
void run() {
  C c;
  c.load();
  if (c.on)
    for (int i = 0; i < c.n; ++i)
      syncAll();
}
} // namespace right_template_bcast

namespace wrong_stream_operator {
struct Field {
  int n;
};
std::ostream &operator<<(std::ostream &o, const Field &f) { return o << globalSum(f.n); }
void f(Field &x) {
  if (myRank() == 0)
    std::cout << x; // expected-warning {{ranks}}
}
} // namespace wrong_stream_operator

namespace wrong_log_macro {
#define LOG                                                                                        \
  if (myRank() != 0) {                                                                             \
  } else                                                                                           \
    std::cout
void f() {
  LOG << globalSum(1); // expected-warning {{ranks}}
}
} // namespace wrong_log_macro

namespace wrong_virtual_by_rank {
struct W {
  virtual ~W() = default;
  virtual void write() {}
};
struct Par : W {
  void write() override { syncAll(); }
};
void f() {
  std::unique_ptr<W> w;
  if (myRank() == 0)
    w = std::make_unique<Par>();
  else
    w = std::make_unique<W>();
  w->write(); // expected-warning {{ranks}}
}
} // namespace wrong_virtual_by_rank

namespace right_virtual_roles_balanced {
struct R {
  virtual ~R() = default;
  virtual void run() = 0;
};
struct A : R {
  void run() override {
    work(0);
    syncAll();
  }
};
struct B : R {
  void run() override { syncAll(); }
};
void f() {
  std::unique_ptr<R> r;
  if (myRank() == 0)
    r.reset(new A);
  else
    r.reset(new B);
  r->run();
}
} // namespace right_virtual_roles_balanced

namespace right_virtual_serial_object {
struct Op {
  virtual ~Op() = default;
  virtual double dot() { return 1; }
  double norm() { return dot(); }
};
struct ParOp : Op {
  double dot() override { return globalSum(1); }
};
void run() {
  ParOp p;
  p.norm();
  for (int e = 0; e < myRank(); ++e) {
    Op small;
    small.norm();
  }
}
} // namespace right_virtual_serial_object

namespace right_optional_comm_member {
struct Cg {
  MPI_Comm comm = MPI_COMM_NULL;
  Cg() {}
  Cg(MPI_Comm c) : comm(c) {}
  void solve() {
    if (comm != MPI_COMM_NULL)
      MPI_Barrier(comm);
  }
};
void run() {
  Cg all(WORLD);
  all.solve();
  for (int e = 0; e < myRank(); ++e) {
    Cg one;
    one.solve();
  }
}
} // namespace right_optional_comm_member

namespace right_parallel_flag_member {
struct V {
  bool parallel;
  explicit V(bool p) : parallel(p) {}
  int norm() const { return parallel ? globalSum(1) : 1; }
};
void run() {
  V a(true), b(false);
  a.norm();
  if (myRank() == 0)
    b.norm();
}
} // namespace right_parallel_flag_member

namespace right_throw_uncaught {
void check(int n) {
  if (n > 9)
    throw std::runtime_error("x");
}
void run() {
  check(myRank());
  syncAll();
}
} // namespace right_throw_uncaught

namespace right_throw_caught_aborts {
void check(int n) {
  if (n > 9)
    throw std::runtime_error("x");
}
void run() {
  try {
    check(myRank());
    syncAll();
  } catch (std::exception &e) {
    MPI_Abort(WORLD, 1);
  }
  MPI_Finalize();
}
} // namespace right_throw_caught_aborts

namespace right_throw_caught_agreed {
void check(int n) {
  if (n > 9)
    throw std::runtime_error("x");
}
void f() {
  int bad = 0;
  try {
    check(myRank());
  } catch (...) {
    bad = 1;
  }
  if (globalSum(bad))
    return;
  syncAll();
}
} // namespace right_throw_caught_agreed

namespace wrong_throw_caught_continues {
void check(int n) {
  if (n > 9)
    throw std::runtime_error("x");
}
void f() {
  for (int s = 0; s < 9; ++s)
    try {
      check(myRank());
      syncAll(); // expected-warning {{ranks}}
    } catch (...) {
      work(0);
    }
}
} // namespace wrong_throw_caught_continues

namespace wrong_singleton {
struct Env {
  static Env &get() {
    static Env e;
    return e;
  }
  bool root() const { return rank == 0; }

private:
  Env() { MPI_Comm_rank(WORLD, &rank); }
  int rank;
};
void f() {
  if (Env::get().root())
    syncAll(); // expected-warning {{ranks}}
}
} // namespace wrong_singleton

namespace wrong_static_local_ctor {
struct Reg {
  Reg() { MPI_Comm_dup(WORLD, &c); }
  MPI_Comm c;
};
Reg &reg() {
  static Reg r;
  return r;
}
void run() {
  if (myRank() == 0)
    reg(); // expected-warning {{ranks}}
}
} // namespace wrong_static_local_ctor

namespace wrong_function_hooks {
struct Sim {
  std::vector<std::function<void()>> hooks;
  void step() {
    for (auto &h : hooks)
      h(); // expected-warning {{ranks}}
  }
};
void run() {
  Sim s;
  if (myRank() == 0)
    s.hooks.push_back([] { syncAll(); });
  s.step();
}
} // namespace wrong_function_hooks

namespace right_root_only_hook {
template <class F> void onRoot(F f) {
  if (myRank() == 0)
    f();
}
void always(const std::function<void()> &f) { f(); }
void rootOnly(const std::function<void()> &f) {
  if (!myRank())
    f();
}
void run() {
  onRoot([] { work(0); });
  always([] { syncAll(); });
  rootOnly([] { work(1); });
}
} // namespace right_root_only_hook

namespace wrong_on_root_lambda {
template <class F> void onRoot(F f) {
  if (myRank() == 0)
    f(); // expected-warning {{ranks}}
}
void run() {
  onRoot([] { work(0); });
  onRoot([] { syncAll(); });
}
} // namespace wrong_on_root_lambda

namespace wrong_optional {
std::optional<int> find(int key) {
  if (key % rankCount() == myRank())
    return key;
  return std::nullopt;
}
void f() {
  if (auto x = find(3))
    globalSum(*x); // expected-warning {{ranks}}
}
} // namespace wrong_optional

namespace right_pair_fields {
std::pair<int, int> who() { return {myRank(), rankCount()}; }
void f() {
  auto [rank, size] = who();
  work(rank);
  for (int i = 0; i < size; ++i)
    syncAll();
}
} // namespace right_pair_fields

namespace wrong_tuple_tie {
std::tuple<int, int> range() { return std::make_tuple(0, myRank()); }
void f() {
  int lo, hi;
  std::tie(lo, hi) = range();
  for (int i = lo; i < hi; ++i)
    syncAll(); // expected-warning {{ranks}}
}
} // namespace wrong_tuple_tie

namespace wrong_queue_drain {
void f() {
  std::queue<int> q;
  if (myRank() == 0)
    q.push(1);
  while (!q.empty()) {
    q.pop();
    syncAll(); // expected-warning {{ranks}}
  }
}
} // namespace wrong_queue_drain

namespace right_queue_drain_agreed {
void f() {
  std::queue<int> q;
  if (myRank() == 0)
    q.push(1);
  while (globalSum(!q.empty())) {
    if (!q.empty())
      q.pop();
    syncAll();
  }
}
} // namespace right_queue_drain_agreed

namespace wrong_default_argument {
void show(int n = globalSum(1));
void f() {
  if (myRank() == 0)
    show(); // expected-warning {{ranks}}
}
} // namespace wrong_default_argument

namespace wrong_copy_ctor_dups {
struct Comm {
  MPI_Comm c = WORLD;
  Comm() {}
  Comm(const Comm &o) { MPI_Comm_dup(o.c, &c); }
};
static void print(Comm) {}
void f() {
  Comm c;
  if (myRank() == 0)
    print(c); // expected-warning {{ranks}}
}
} // namespace wrong_copy_ctor_dups

namespace right_comm_class_split {
class Comm {
  MPI_Comm c;

public:
  explicit Comm(MPI_Comm c = WORLD) : c(c) {}
  int rank() const {
    int r;
    MPI_Comm_rank(c, &r);
    return r;
  }
  Comm split(int color) const {
    MPI_Comm n;
    MPI_Comm_split(c, color, 0, &n);
    return Comm(n);
  }
  void barrier() const { MPI_Barrier(c); }
};
void run() {
  Comm w;
  bool io = w.rank() < 2;
  Comm sub = w.split(io);
  if (io)
    sub.barrier();
  w.barrier();
}
} // namespace right_comm_class_split

namespace wrong_comm_class_split {
class Comm {
  MPI_Comm c;

public:
  explicit Comm(MPI_Comm c = WORLD) : c(c) {}
  int rank() const {
    int r;
    MPI_Comm_rank(c, &r);
    return r;
  }
  Comm split(int color) const {
    MPI_Comm n;
    MPI_Comm_split(c, color, 0, &n);
    return Comm(n);
  }
  void barrier() const { MPI_Barrier(c); }
};
void run() {
  Comm w;
  bool io = w.rank() < 2;
  Comm sub = w.split(io);
  if (io)
    w.barrier(); // expected-warning {{ranks}}
}
} // namespace wrong_comm_class_split

namespace right_own_array_class {
template <class T> class Array {
  T *d = nullptr;
  int n = 0;

public:
  void setSize(int m) {
    d = new T[m];
    n = m;
  }
  int size() const { return n; }
  T &operator[](int i) { return d[i]; }
};
struct Mesh {
  Array<int> cells, levels;
};
void run() {
  auto *m = new Mesh;
  m->cells.setSize(myRank());
  m->levels.setSize(3);
  for (int i = 0; i < m->levels.size(); ++i)
    syncAll();
}
} // namespace right_own_array_class

namespace wrong_own_array_class {
template <class T> class Array {
  T *d = nullptr;
  int n = 0;

public:
  void setSize(int m) {
    d = new T[m];
    n = m;
  }
  int size() const { return n; }
  T &operator[](int i) { return d[i]; }
};
struct Mesh {
  Array<int> cells, levels;
};
void run() {
  auto *m = new Mesh;
  m->cells.setSize(myRank());
  m->levels.setSize(3);
  for (int i = 0; i < m->cells.size(); ++i)
    syncAll(); // expected-warning {{ranks}}
}
} // namespace wrong_own_array_class

namespace wrong_dirty_flag {
struct Halo {
  bool dirty = false;
  void set(int) { dirty = true; }
  void update() {
    if (!dirty)
      return;
    syncAll(); // expected-warning {{ranks}}
    dirty = false;
  }
};
void run() {
  Halo h;
  if (myRank() == 0)
    h.set(1);
  h.update();
}
} // namespace wrong_dirty_flag

namespace right_dirty_flag_agreed {
struct Halo {
  bool dirty = false;
  void set(int) { dirty = true; }
  void update() {
    if (!globalSum(dirty))
      return;
    syncAll();
    dirty = false;
  }
};
void run() {
  Halo h;
  if (myRank() == 0)
    h.set(1);
  h.update();
}
} // namespace right_dirty_flag_agreed

namespace wrong_std_min {
void f(int n) {
  int end = std::min(n, (myRank() + 1) * 4);
  for (int i = 0; i < end; ++i)
    syncAll(); // expected-warning {{ranks}}
}
} // namespace wrong_std_min

namespace wrong_swap {
void f() {
  int a = myRank(), b = 1;
  std::swap(a, b);
  if (a)
    syncAll();
  if (b)
    syncAll(); // expected-warning {{ranks}}
}
} // namespace wrong_swap

namespace right_vector_of_structs {
struct Field {
  std::string name;
  int local;
  bool dump;
};
void f() {
  std::vector<Field> fs;
  fs.push_back({"a", myRank(), true});
  for (auto &x : fs)
    if (x.dump)
      globalSum(x.local);
}
} // namespace right_vector_of_structs

namespace right_vector_of_vectors {
void f() {
  std::vector<std::vector<int>> levels(3);
  for (auto &l : levels)
    l.resize(myRank());
  for (auto &l : levels)
    globalSum(l.size());
}
} // namespace right_vector_of_vectors

namespace wrong_erase_remove {
void f() {
  std::vector<int> v{1, 2, 3};
  int r = myRank();
  v.erase(std::remove_if(v.begin(), v.end(), [r](int x) { return x == r; }), v.end());
  for (int x : v)
    globalSum(x); // expected-warning {{ranks}}
}
} // namespace wrong_erase_remove

namespace wrong_crtp {
template <class D> struct Base {
  void run() {
    if (static_cast<D *>(this)->empty())
      return;
    syncAll(); // expected-warning {{ranks}}
  }
};
struct Part : Base<Part> {
  int n = myRank();
  bool empty() const { return !n; }
};
void run() { Part().run(); }
} // namespace wrong_crtp

namespace wrong_member_pointer {
struct S {
  void a() { syncAll(); }
  void (S::*fn)() = &S::a;
  void go() {
    if (myRank())
      (this->*fn)(); // expected-warning {{ranks}}
  }
};
void run() { S().go(); }
} // namespace wrong_member_pointer

namespace wrong_ofstream_open {
void f() {
  std::ofstream out;
  if (myRank() == 0)
    out.open("a");
  if (out.is_open())
    out << globalSum(1); // expected-warning {{ranks}}
}
} // namespace wrong_ofstream_open

namespace right_cout_state {
void f(int n) {
  if (myRank() == 0)
    std::cout << n;
  std::ifstream in("a");
  int x;
  while (in >> x)
    syncAll();
}
} // namespace right_cout_state

namespace right_shared_config {
struct Cfg {
  int steps = 3;
};
struct Part {
  std::shared_ptr<Cfg> cfg;
};
void f() {
  auto c = std::make_shared<Cfg>();
  std::vector<Part> parts;
  for (int i = 0; i < myRank(); ++i)
    parts.push_back({c});
  for (int s = 0; s < c->steps; ++s)
    syncAll();
}
} // namespace right_shared_config

namespace right_clear_resets {
void f() {
  std::vector<int> v(myRank());
  v.clear();
  v.push_back(1);
  for (int x : v)
    globalSum(x);
}
} // namespace right_clear_resets

namespace right_allgatherv_union {
void f() {
  std::vector<int> mine(myRank()), counts(rankCount()), at(rankCount());
  int n = mine.size();
  MPI_Allgather(&n, 1, MPI_INT, counts.data(), 1, MPI_INT, WORLD);
  std::vector<int> all(std::accumulate(counts.begin(), counts.end(), 0));
  MPI_Allgatherv(mine.data(), n, MPI_INT, all.data(), counts.data(), at.data(), MPI_INT, WORLD);
  std::set<int> ids(all.begin(), all.end());
  for (int id : ids)
    globalSum(id);
}
} // namespace right_allgatherv_union
