/* Source annotations that tell mpi-lint's static analysis what it cannot see. For C and C++; they
 * need no library, and expand to nothing under compilers other than Clang. */
#ifndef MPILINT_ANNOTATE_H
#define MPILINT_ANNOTATE_H

#ifdef __clang__
#define MPILINT_ANNOTATE(what) __attribute__((annotate("mpilint:" what)))
#define MPILINT_ANNOTATE_VALUE(what, value)                                                        \
  __extension__({                                                                                  \
    MPILINT_ANNOTATE(what) __auto_type mpilint_value = (value);                                    \
    mpilint_value;                                                                                 \
  })
#else
#define MPILINT_ANNOTATE(what)
#define MPILINT_ANNOTATE_VALUE(what, value) (value)
#endif

/* On a function: every rank of its communicator must call it. */
#define MPILINT_COLLECTIVE MPILINT_ANNOTATE("collective")

/* On a function: it ends the whole job, so a single rank may call it. */
#define MPILINT_ENDS_JOB MPILINT_ANNOTATE("ends-job")

/* On a function's result, an output parameter, a variable or a field: equal on all ranks. */
#define MPILINT_UNIFORM MPILINT_ANNOTATE("uniform")

/* In the same places: differs between ranks. */
#define MPILINT_RANK_DEPENDENT MPILINT_ANNOTATE("rank-dependent")

/* On a parameter: the communicator of a collective function, or a handle that carries it. */
#define MPILINT_COMM MPILINT_ANNOTATE("comm")

/* On a parameter of a collective function: all ranks must pass the same value. */
#define MPILINT_MUST_AGREE MPILINT_ANNOTATE("must-agree")

/* Around an expression in a function: its value, which is equal on all ranks. */
#define MPILINT_ASSUME_UNIFORM(value) MPILINT_ANNOTATE_VALUE("uniform", value)

#endif
