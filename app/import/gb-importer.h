/* gb-importer.h: the one interface between file formats and the store.
 *
 * An importer is chosen by content.  It streams, obeys the input's cancellable, and reads a damaged
 * trace as far as it can, with a warning that says what was skipped.  It fails only when nothing is
 * usable or a limit is passed.
 */
#pragma once

#include "base/io/gb-input.h"
#include "store/gb-writer.h"

/* What several files of a format are together. */
typedef enum
{
  GB_PARTS_NONE,
  GB_PARTS_OF_RECORDING,
  GB_PARTS_OF_SERIES,
} GbParts;

typedef struct
{
  const char *id; /* the trace's "format" property */
  gboolean (*probe) (const guint8 *head, gsize length);
  gboolean (*read) (GbInput *input, GbWriter *writer, GError **error);
  GbParts parts; /* unless none, read() goes on to the input's further members */
} GbImporter;

/* Translated, to follow "Goldbar reads". */
char *gb_import_describe_formats (void);

/* For a file dialog: "*.goldbar *.etl". */
char *gb_import_dup_patterns (void);

/* TRUE if some importer takes a file that starts so.  A GbInputChooser. */
gboolean gb_import_probe (const guint8 *head, gsize length);

/* The id of that importer, or NULL. */
const char *gb_import_identify (const guint8 *head, gsize length);

/* The same as the first for a heap profile, and for whatever a folder may hold several of. */
gboolean gb_import_probe_profile (const guint8 *head, gsize length);
gboolean gb_import_probe_part (const guint8 *head, gsize length);

/* Reads @input with the importer that takes it, sets the format and warns of a cut stream.  For
 * anything else the error says what the file seems to be and what Goldbar reads.  The caller
 * finishes @writer. */
gboolean gb_import (GbInput *input, GbWriter *writer, GError **error);

/* ---- For importers. */

/* The base name of the first word. */
char *gb_import_dup_program (const char *command);

/* Sets the trace's command from @length bytes of @text, and names @process after its program. */
void gb_import_set_command (GbWriter *writer, guint32 process, const char *text, gsize length);

/* Call now and then, and stop on FALSE: a write has failed, memory is running out, or the catalog
 * with the @n_own records in the importer's own tables is too large for a file of that size. */
gboolean gb_import_check (GbInput *input, GbWriter *writer, guint64 n_own, GError **error);

/* Reports a stack deeper than GB_STACK_DEPTH_LIMIT, and returns FALSE. */
gboolean gb_import_refuse_depth (GError **error);

/* Says that reading stopped where another recording had been joined to the first. */
void gb_import_warn_of_second (GbWriter *writer);

/* Says that the archive's member of this @name holds another trace, which was not read. */
void gb_import_warn_of_member (GbWriter *writer, const char *name);
