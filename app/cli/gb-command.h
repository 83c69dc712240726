/* gb-command.h: what the program and its help know of a command. */
#pragma once

#include "base/gb-error.h"

typedef enum
{
  GB_COMMAND_SYMBOLS = 1 << 0, /* takes the options that change the trace, such as --symbols */
  GB_COMMAND_VIEW = 1 << 1,    /* takes those and all the other view options */
  GB_COMMAND_PROGRAM = 1 << 2, /* options end at the first argument, which starts a command line */
} GbCommandFlags;

typedef struct GbCli GbCli;

/* Texts are marked with N_() and wrapped by hand at 80 columns. */
typedef struct
{
  const char *name;
  const char *usage;       /* "TRACE TABLE [OPTION...]" */
  const char *summary;     /* one line for the list of commands: "Print a summary table" */
  const char *description; /* or NULL */
  const char *examples;    /* whole command lines, one on each line; not translated */
  GbCommandFlags flags;
  gboolean (*run) (GbCli *cli, GError **error);
} GbCommand;
