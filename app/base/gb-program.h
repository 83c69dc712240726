/* gb-program.h: where the running program is, in a build tree or under any prefix. */
#pragma once

#include <glib.h>

/* Sets the locale and finds the translations.  Call first in main(). */
void gb_program_init_locale (void);

/* The path of @name in the folder of the running executable, whether or not it exists. */
char *gb_program_dup_sibling (const char *name);

/* The path of @name among the files that are installed in share/goldbar. */
char *gb_program_dup_data_path (const char *name);
