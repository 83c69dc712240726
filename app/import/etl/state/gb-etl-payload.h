/* gb-etl-payload.h: the payloads that describe processes, threads and images.
 *
 * Each decoder returns FALSE for a payload that is too short or of a version too old.  Longer ones
 * are accepted, as new versions append fields.  Strings are ids of the writer's.
 */
#pragma once

#include "import/etl/file/gb-etl-record.h"
#include "import/windows/gb-win-lifecycle.h"

typedef struct
{
  guint64 key;       /* the kernel's name for it */
  guint64 directory; /* its page directory, or 0 */
  GbWinProcessInfo common;
} GbEtlProcessInfo;

/* An image record fills the path and the end, and a PDB record the debug name and id. */
typedef struct
{
  guint64 begin; /* first, so that it serves as a key */
  guint64 end;
  gint64 time;
  guint32 pid; /* 0 for the kernel's, which every process sees */
  GbModule module;
} GbEtlImageInfo;

gboolean gb_etl_decode_process (const GbEtlRecord *record, GbWriter *writer,
                                GbEtlProcessInfo *info);
gboolean gb_etl_decode_thread (const GbEtlRecord *record, GbWriter *writer, GbWinThreadInfo *info);

/* Lists of working sets give those of the system cache, the paged pool and the system PTEs under
 * the pids -1, -2 and -3. */
static inline gboolean
gb_etl_is_system_working_set (guint32 pid)
{
  return pid > G_MAXUINT32 - 3;
}

/* Remembers the names that it has decoded, since every process lists the same libraries. */
typedef struct GbEtlImageDecoder GbEtlImageDecoder;

GbEtlImageDecoder *gb_etl_image_decoder_new (GbWriter *writer);
void gb_etl_image_decoder_free (GbEtlImageDecoder *self);
gboolean gb_etl_decode_image (const GbEtlRecord *record, GbEtlImageDecoder *decoder,
                              GbEtlImageInfo *info);

static inline void
gb_etl_image_take_pdb (GbEtlImageInfo *self, const GbEtlImageInfo *other)
{
  self->module.debug_name = other->module.debug_name;
  self->module.debug_id = other->module.debug_id;
}

/* Reads UTF-16 up to a NUL or the end, as a new UTF-8 string. */
char *gb_etl_dup_wide_string (GbCursor *cursor);
guint32 gb_etl_read_wide_string (GbCursor *cursor, GbWriter *writer);

/* The same for 8-bit text.  A trace does not say which code page its machine had. */
#define GB_ETL_ANSI "windows-1252"
char *gb_etl_dup_narrow_string (GbCursor *cursor, const char *code_page);

/* In lower case with dashes, or in upper case without as symbol stores have it. */
char *gb_etl_format_guid (const guint8 *guid, gboolean dashes);
