/* gb-cli-help.h: what --help says, and guesses at mistyped words. */
#pragma once

#include "cli/gb-command.h"

#include <stdio.h>

/* @commands ends with NULL. */
void gb_cli_print_overview (FILE *stream, const GbCommand *const *commands);

/* @own and @shared are the command's options and the view options that it takes; either may be
 * NULL. */
void gb_cli_print_help (FILE *stream, const GbCommand *command, const GOptionEntry *own,
                        const GOptionEntry *shared);

/* The one of @words (NULL-terminated) that @typed most likely means, or NULL. */
const char *gb_cli_guess (const char *typed, const char *const *words);
