/* gb-die-names.h: readable names of the functions that DWARF describes, each worked out once. */
#pragma once

#include "base/containers/gb-strings.h"

#include <elfutils/libdw.h>

typedef struct GbDieNames GbDieNames;

/* Borrows @strings. */
GbDieNames *gb_die_names_new (GbStrings *strings);
void gb_die_names_free (GbDieNames *self);

/* The name of a subprogram or an inlined subroutine, or 0. */
guint32 gb_die_names_get (GbDieNames *self, Dwarf_Die *function);
