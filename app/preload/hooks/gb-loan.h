/* gb-loan.h: descriptors that a new program inherits, where a container hides the recorder's files
 * or shows them read-only. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  int file;      /* the shared one; or -1 */
  int library;   /* or -1 */
  char path[32]; /* by which the loader can open that; or empty */
} GbLoan;

/* 0 if a new program could load the library by the name that it has here; or minus an errno. */
long gb_loan_test_library (void);

/* Close it whether or not this succeeds. */
bool gb_loan_take (GbLoan *self, bool file, bool library);
void gb_loan_close (GbLoan *self);

/* For a new program, which may have been loaded with such a descriptor. */
void gb_loan_return_library (void);

#pragma GCC visibility pop
