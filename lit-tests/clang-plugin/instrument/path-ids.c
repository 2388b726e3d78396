// Path IDs depend on neither addresses nor the build folder, and tell apart the calls of one macro
// and the calls that the optimiser would merge.
// RUN: rm -rf %t && mkdir -p %t/a %t/b && cp %s %t/a && cp %s %t/b
// RUN: %clang -fplugin=%plugin -O2 %t/a/path-ids.c %probe -o %t/a/run
// RUN: cd %t/b && %clang -fplugin=%plugin -O2 path-ids.c %probe -s -o other
// RUN: %t/a/run > %t/first && %t/a/run | diff - %t/first && %t/b/other | diff - %t/first
// RUN: sort -u %t/first | count 4
void MPIX_Show_path_id(void);

#define TWICE (MPIX_Show_path_id(), MPIX_Show_path_id())

int main(void) {
  TWICE;
  for (volatile int i = 0; i < 4; ++i) {
    if (i % 2)
      MPIX_Show_path_id();
    else
      MPIX_Show_path_id();
  }
}
