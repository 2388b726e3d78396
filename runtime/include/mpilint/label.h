/* Names the calling thread's current task or phase, for mpi-lint's reports.
 *
 *   MPILINT_LABEL("panel %d, step %d", panel, step);
 *
 * A label holds until the thread sets another, and is cut to 63 bytes. A program that uses it
 * links and runs without the runtime, and then does not evaluate the arguments. */
#ifndef MPILINT_LABEL_H
#define MPILINT_LABEL_H

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"), format(printf, 1, 2))) void
mpilint_label(const char *format, ...);

#ifdef __cplusplus
}
#endif

#define MPILINT_LABEL(...) (mpilint_label ? mpilint_label(__VA_ARGS__) : (void)0)
#define MPILINT_CLEAR_LABEL() MPILINT_LABEL("%s", "")

#endif
