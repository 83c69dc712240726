/* gb-demangle.h: ELF symbol names as people read them. */
#pragma once

#include <glib.h>

/* TRUE for the mangled names of C++ and Rust. */
gboolean gb_is_mangled (const char *name);

/* @name demangled, C++ with its parameters and Rust without its hash, and with no symbol version
 * and no suffix of a compiler's clone (".cold", ".isra.0"), so that a function has one name. */
char *gb_demangle (const char *name);

/* The same for a Rust name that is mangled, or that was demangled as C++ and still has its hash and
 * escapes.  NULL for any other. */
char *gb_demangle_rust (const char *name);
