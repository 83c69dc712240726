/* gb-xperf-stack.c: Stack rows, which are most of a dump.
 *
 * A frame's text is taken apart once; after that a row costs one look-up.
 */
#include "import/xperf/gb-xperf-stack.h"

#include "import/gb-digits.h"
#include "import/gb-importer.h"
#include "import/xperf/gb-xperf-row.h"

#include <xxhash.h>

typedef struct
{
  guint64 address; /* 0 if the row has none */
  const char *text;
  gsize length;
  guint32 location;
  gboolean is_kernel;
} Frame;

struct GbXperfStacks
{
  GbWriter *writer;
  GbXperfBlockFunc finished;
  gpointer user_data;
  GHashTable *frames;
  gboolean too_deep;

  GbXperfBlock block;
  guint64 last_number;
  guint depth;
  guint32 locations[GB_STACK_DEPTH_LIMIT]; /* innermost first */
};

static guint
hash_frame (gconstpointer data)
{
  const Frame *frame = data;

  return XXH3_64bits (frame->text, frame->length) ^ (frame->address * 0x9e3779b97f4a7c15u >> 32);
}

static gboolean
frames_equal (gconstpointer data_a, gconstpointer data_b)
{
  const Frame *a = data_a, *b = data_b;

  return a->address == b->address && a->length == b->length
         && memcmp (a->text, b->text, a->length) == 0;
}

GbXperfStacks *
gb_xperf_stacks_new (GbWriter *writer, GbXperfBlockFunc finished, gpointer user_data)
{
  GbXperfStacks *self = g_new0 (GbXperfStacks, 1);

  self->writer = writer;
  self->finished = finished;
  self->user_data = user_data;
  self->frames = g_hash_table_new_full (hash_frame, frames_equal, g_free, NULL);
  return self;
}

void
gb_xperf_stacks_free (GbXperfStacks *self)
{
  g_hash_table_unref (self->frames);
  g_free (self);
}

static gboolean
is_kernel_module (const char *module)
{
  g_autofree char *name = g_ascii_strdown (module, -1);

  return g_str_has_suffix (name, ".sys") || g_str_has_prefix (name, "ntoskrnl")
         || g_str_has_prefix (name, "ntkr") || g_str_equal (name, "hal.dll")
         || g_str_equal (name, "hal") || g_str_equal (name, "halmacpi.dll");
}

/* Reads "0x" and hexadecimal digits, and tells whether they lie in the kernel's half. */
static gboolean
scan_address (const char **text, guint64 *address, gboolean *is_kernel)
{
  const char *start = *text;

  if (start[0] != '0' || start[1] != 'x')
    return FALSE;
  *text += 2;
  if (!gb_scan_hex (text, address))
    return FALSE;
  *is_kernel = *address >> (*text - start == 10 ? 31 : 63) != 0;
  return TRUE;
}

/* The same for the address of a row that ends at @end.  Most have 16 digits, which is quicker. */
static gboolean
scan_frame_address (const char **text, const char *end, Frame *frame)
{
  const char *c = *text;
  guint32 high, low;

  if (end - c <= 18 || c[0] != '0' || c[1] != 'x' || c[18] != ','
      || gb_scan_short_hex (c + 2, &high) + gb_scan_short_hex (c + 10, &low) != 16)
    return scan_address (text, &frame->address, &frame->is_kernel);
  frame->address = (guint64) high << 32 | low;
  frame->is_kernel = high >> 31 != 0;
  *text += 18;
  return TRUE;
}

/* TRUE if @function is what Goldbar itself shows for an @offset that has no name. */
static gboolean
is_nameless (const char *module, const char *function, guint64 *offset)
{
  const char *prefix = module != NULL ? "+0x" : "0x";
  char shown[32];

  if (!g_str_has_prefix (function, prefix))
    return FALSE;
  *offset = g_ascii_strtoull (function + strlen (prefix), NULL, 16);
  g_snprintf (shown, sizeof shown, "%s%" G_GINT64_MODIFIER "x", prefix, *offset);
  return g_str_equal (shown, function);
}

static void
name_frame (GbXperfStacks *self, Frame *frame)
{
  const char *bang = strchr (frame->text, '!');
  const char *function = bang != NULL ? bang + 1 : frame->text;
  g_autofree char *module = NULL;
  GbSymbol symbol = { 0 };
  guint32 module_id = 0;
  guint64 offset;

  if (bang != NULL && bang > frame->text && !g_str_has_prefix (frame->text, "?!"))
    {
      module = g_strndup (frame->text, bang - frame->text);
      module_id = gb_writer_module (
          self->writer, &(GbModule){ GB_MODULE_NAMED, gb_writer_string (self->writer, module) });
    }
  if (!is_nameless (module, function, &offset))
    {
      symbol.function = gb_writer_string (self->writer, function);
      offset = frame->address;
    }
  frame->location =
      gb_writer_add_location (self->writer, module_id, offset, &symbol, symbol.function != 0);

  if (frame->address == 0 && !scan_address (&function, &offset, &frame->is_kernel))
    frame->is_kernel = module != NULL && is_kernel_module (module);
}

static void
add_frame (GbXperfStacks *self, Frame wanted)
{
  Frame *frame;

  while (wanted.length > 0
         && (g_ascii_isspace (wanted.text[wanted.length - 1])
             || wanted.text[wanted.length - 1] == ','))
    wanted.length--;
  if (wanted.length == 0)
    return;

  frame = g_hash_table_lookup (self->frames, &wanted);
  if (frame == NULL)
    {
      frame = g_malloc0 (sizeof *frame + wanted.length + 1);
      *frame = wanted;
      frame->text = memcpy (frame + 1, wanted.text, wanted.length);
      name_frame (self, frame);
      g_hash_table_add (self->frames, frame);
    }

  self->too_deep |= self->depth == GB_STACK_DEPTH_LIMIT;
  if (!self->too_deep)
    self->locations[self->depth++] = frame->location;
  self->block.all_kernel &= frame->is_kernel;
  self->block.all_user &= !frame->is_kernel;
}

static void
open_block (GbXperfStacks *self, guint64 time, guint32 tid, gboolean continues)
{
  gb_xperf_stacks_close (self);
  self->block = (GbXperfBlock){ time, tid, 0, TRUE, TRUE, continues };
}

void
gb_xperf_stacks_close (GbXperfStacks *self)
{
  if (self->depth == 0)
    return;
  while (self->depth > 0)
    self->block.stack =
        gb_writer_stack (self->writer, self->block.stack, self->locations[--self->depth]);
  self->finished (&self->block, self->user_data);
}

/* TRUE if @text starts with "module!", rather than with more of a C++ name. */
static gboolean
starts_frame (const char *text)
{
  gsize length = strcspn (text, "!,<>:*");

  return text[length] == '!' && length > 0
         && (length < 8 || strncmp (text + length - 8, "operator", 8) != 0);
}

static gboolean
read_whole_stack (GbXperfStacks *self, const char *text, const char *end)
{
  for (const char *c = text; c < end && *c != '\0';)
    {
      const char *comma = strchrnul (c, ',');

      c = *comma == ',' ? gb_scan_skip_blanks (comma + 1) : end;
      if (c == end || *c == '\0' || starts_frame (c))
        {
          add_frame (self, (Frame){ .text = text, .length = comma - text });
          text = c;
        }
    }
  if (self->depth == 0)
    return FALSE;
  gb_xperf_stacks_close (self);
  return TRUE;
}

static gboolean
skip_comma (const char **text)
{
  *text = gb_scan_skip_blanks (*text);
  if (**text != ',')
    return FALSE;
  *text = gb_scan_skip_blanks (*text + 1);
  return TRUE;
}

gboolean
gb_xperf_stacks_read (GbXperfStacks *self, const GbXperfLayout *layout, guint64 time,
                      const char *fields, const char *end)
{
  Frame frame = { 0 };
  const char *c;
  guint64 number;
  guint32 tid;

  if (!skip_comma (&fields) || !gb_xperf_scan_id (&fields, &tid) || !skip_comma (&fields))
    return FALSE;
  c = fields;
  if (!gb_scan_decimal (&c, &number) || !skip_comma (&c))
    {
      open_block (self, time, tid, FALSE);
      return strchr (fields, '!') != NULL && read_whole_stack (self, fields, end);
    }

  for (guint i = 0; i < layout->before_address; i++)
    {
      c = strchrnul (c, ',');
      if (!skip_comma (&c))
        return FALSE;
    }
  if (!scan_frame_address (&c, end, &frame) || !skip_comma (&c) || c == end)
    return FALSE;
  if (self->depth == 0 || time != self->block.time || tid != self->block.tid
      || number <= self->last_number)
    open_block (self, time, tid, number > 1);
  self->last_number = number;
  frame.text = c;
  frame.length = end - c;
  add_frame (self, frame);
  return TRUE;
}

guint32
gb_xperf_stacks_join (GbXperfStacks *self, guint32 outer, guint32 inner)
{
  const GbCatalog *catalog = gb_writer_get_catalog (self->writer);
  g_autoptr (GArray) locations = g_array_sized_new (FALSE, FALSE, sizeof (guint32), 64);
  guint depth = 0;

  for (guint32 node = outer; node != 0; node = gb_catalog_stack (catalog, node)->parent)
    depth++;
  for (guint32 node = inner; node != 0; node = gb_catalog_stack (catalog, node)->parent)
    g_array_append_val (locations, gb_catalog_stack (catalog, node)->location);
  self->too_deep |= depth + locations->len > GB_STACK_DEPTH_LIMIT;
  for (guint i = locations->len; i > 0 && !self->too_deep; i--)
    outer = gb_writer_stack (self->writer, outer, g_array_index (locations, guint32, i - 1));
  return outer;
}

gboolean
gb_xperf_stacks_check (GbXperfStacks *self, GError **error)
{
  return !self->too_deep || gb_import_refuse_depth (error);
}
