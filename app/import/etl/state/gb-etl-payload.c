/* gb-etl-payload.c: processes, threads, images and the strings in them. */
#include "import/etl/state/gb-etl-payload.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "base/io/gb-charset.h"

#include <xxhash.h>

typedef struct
{
  XXH128_hash_t digest; /* of the payload from the names on */
  GbModule module;
} Names;

struct GbEtlImageDecoder
{
  GbWriter *writer;
  GArray *names;
  GbIntern *index;
};

char *
gb_etl_dup_wide_string (GbCursor *cursor)
{
  GbCursor in = *cursor;
  g_autofree guint16 *units = g_new (guint16, gb_cursor_left (&in) / 2 + 1);
  gsize n_units = 0;

  while (gb_cursor_left (&in) >= 2 && (units[n_units] = gb_cursor_u16 (&in)) != 0)
    n_units++;
  *cursor = in;
  return gb_utf8_from_utf16 (units, n_units);
}

char *
gb_etl_dup_narrow_string (GbCursor *cursor, const char *code_page)
{
  gsize left = cursor->failed ? 0 : gb_cursor_left (cursor);
  const char *text = (const char *) cursor->data + cursor->offset;
  gsize length = strnlen (text, left);

  gb_cursor_take (cursor, MIN (length + 1, left));
  return gb_utf8_from_code_page (code_page, text, length);
}

static guint32
take_string (GbWriter *writer, char *text)
{
  guint32 id = gb_writer_string (writer, text);

  g_free (text);
  return id;
}

guint32
gb_etl_read_wide_string (GbCursor *cursor, GbWriter *writer)
{
  return take_string (writer, gb_etl_dup_wide_string (cursor));
}

char *
gb_etl_format_guid (const guint8 *guid, gboolean dashes)
{
  static const guint8 order[GB_ETL_GUID_SIZE] = { 3, 2, 1,  0,  5,  4,  7,  6,
                                                  8, 9, 10, 11, 12, 13, 14, 15 };
  const char *digits = dashes ? "0123456789abcdef" : "0123456789ABCDEF";
  char text[40], *out = text;

  for (guint i = 0; i < GB_ETL_GUID_SIZE; i++)
    {
      if (dashes && i >= 4 && i <= 10 && i % 2 == 0)
        *out++ = '-';
      *out++ = digits[guid[order[i]] >> 4];
      *out++ = digits[guid[order[i]] & 15];
    }
  return g_strndup (text, out - text);
}

static void
skip_sid (GbCursor *payload, guint width)
{
  const guint8 *sid;

  if (gb_cursor_u32 (payload) == 0)
    return;
  gb_cursor_take (payload, 2 * width - 4);
  sid = gb_cursor_take (payload, 8);
  if (sid != NULL)
    gb_cursor_take (payload, 4 * sid[1]);
}

gboolean
gb_etl_decode_process (const GbEtlRecord *record, GbWriter *writer, GbEtlProcessInfo *info)
{
  GbCursor payload = gb_etl_record_read (record);

  info->key = gb_etl_pointer (&payload, record->width);
  info->common.pid = gb_cursor_u32 (&payload);
  info->common.parent = gb_cursor_u32 (&payload);
  gb_cursor_take (&payload, 8);
  info->directory = record->version >= 3 ? gb_etl_pointer (&payload, record->width) : 0;
  gb_cursor_take (&payload, record->version >= 4 ? 4 : 0);
  skip_sid (&payload, record->width);
  if (payload.failed || record->version < 1 || info->common.pid == GB_NO_ID)
    return FALSE;
  info->common.name = take_string (writer, gb_etl_dup_narrow_string (&payload, GB_ETL_ANSI));
  info->common.command = record->version >= 2 ? gb_etl_read_wide_string (&payload, writer) : 0;
  return TRUE;
}

gboolean
gb_etl_decode_thread (const GbEtlRecord *record, GbWriter *writer, GbWinThreadInfo *info)
{
  GbCursor payload = gb_etl_record_read (record);

  *info = (GbWinThreadInfo){ 0 };
  info->pid = gb_cursor_u32 (&payload);
  info->tid = gb_cursor_u32 (&payload);
  if (payload.failed || record->version < 1 || info->pid == GB_NO_ID || info->tid == GB_NO_ID)
    return FALSE;
  if (record->hook != GB_ETL_THREAD_NAME)
    {
      gb_cursor_take (&payload, 2 * record->width);
      info->stack_end = gb_etl_pointer (&payload, record->width);
      info->stack_begin = gb_etl_pointer (&payload, record->width);
      if (info->stack_begin == 0 || info->stack_begin >= info->stack_end)
        info->stack_begin = info->stack_end = 0;
      gb_cursor_take (&payload, 3 * record->width + 8);
    }
  if (!payload.failed && gb_cursor_left (&payload) > 2)
    info->name = gb_etl_read_wide_string (&payload, writer);
  return TRUE;
}

GbEtlImageDecoder *
gb_etl_image_decoder_new (GbWriter *writer)
{
  GbEtlImageDecoder *self = g_new (GbEtlImageDecoder, 1);

  self->writer = writer;
  self->names = gb_array_new_numbered (sizeof (Names));
  self->index = gb_intern_new (self->names, offsetof (Names, module));
  return self;
}

void
gb_etl_image_decoder_free (GbEtlImageDecoder *self)
{
  gb_intern_free (self->index);
  g_array_unref (self->names);
  g_free (self);
}

static void
read_pdb_names (GbCursor *payload, GbWriter *writer, GbModule *module)
{
  g_autofree char *guid = gb_etl_format_guid (gb_cursor_take (payload, GB_ETL_GUID_SIZE), FALSE);

  module->debug_id = take_string (writer, g_strdup_printf ("%s%X", guid, gb_cursor_u32 (payload)));
  module->debug_name = take_string (writer, gb_etl_dup_narrow_string (payload, "UTF-8"));
}

static GbModule
read_names (GbEtlImageDecoder *self, GbCursor *payload, gboolean is_pdb)
{
  Names wanted = { XXH3_128bits_withSeed (payload->data + payload->offset, gb_cursor_left (payload),
                                          is_pdb) };
  guint32 at = gb_intern_add (self->index, &wanted);
  GbModule *module = &g_array_index (self->names, Names, at).module;

  if (module->kind != GB_MODULE_PE && is_pdb)
    read_pdb_names (payload, self->writer, module);
  else if (module->kind != GB_MODULE_PE)
    module->path = gb_etl_read_wide_string (payload, self->writer);
  module->kind = GB_MODULE_PE;
  return *module;
}

gboolean
gb_etl_decode_image (const GbEtlRecord *record, GbEtlImageDecoder *decoder, GbEtlImageInfo *info)
{
  GbCursor payload = gb_etl_record_read (record);
  gboolean is_pdb = record->hook == GB_ETL_IMAGE_PDB;

  info->time = record->time;
  info->begin = gb_etl_pointer (&payload, record->width);
  info->end = is_pdb ? 0 : info->begin + gb_etl_pointer (&payload, record->width);
  info->pid = gb_cursor_u32 (&payload);
  gb_cursor_take (&payload, !is_pdb && record->version >= 2 ? 28 + record->width : 0);
  /* A driver is the kernel's, whichever process had it loaded. */
  if (info->begin >> (8 * record->width - 1))
    info->pid = 0;
  if (payload.failed || info->pid == GB_NO_ID
      || (is_pdb ? gb_cursor_left (&payload) < GB_ETL_GUID_SIZE + 4
                 : record->version < 1 || info->end < info->begin))
    return FALSE;
  info->module = read_names (decoder, &payload, is_pdb);
  return TRUE;
}
