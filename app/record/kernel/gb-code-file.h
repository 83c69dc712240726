/* gb-code-file.h: an ELF file that a traced process runs, and how to step out of its functions. */
#pragma once

#include "symbols/elf/gb-binaries.h"

typedef struct GbCodeFile GbCodeFile;

typedef enum
{
  GB_STEP_UNKNOWN,
  GB_STEP_OUTERMOST,
  GB_STEP_FROM_SP,
  GB_STEP_FROM_FP,
} GbStepKind;

/* The caller's stack pointer is a register plus frame_size; the slots are relative to that. */
typedef struct
{
  guint32 kind; /* a GbStepKind */
  gint32 frame_size;
  gint32 return_slot;
  gint32 fp_slot; /* 0 if the frame pointer is as the caller left it */
} GbStep;

/* Never fails: a file that cannot be read has no build id and no steps.  @binaries, which may be
 * NULL, keeps the file for naming its frames. */
GbCodeFile *gb_code_file_new (const char *path, GbBinaries *binaries);
void gb_code_file_free (GbCodeFile *self);

const char *gb_code_file_get_path (GbCodeFile *self);
const char *gb_code_file_get_build_id (GbCodeFile *self); /* in hex, or NULL */

/* The load bias, given that the code at @offset in the file is mapped at @address. */
guint64 gb_code_file_get_bias (GbCodeFile *self, guint64 address, guint64 offset);

/* For the instruction at @address, less the load bias.  Steps are known on x86-64 only. */
GbStep gb_code_file_get_step (GbCodeFile *self, guint64 address);
