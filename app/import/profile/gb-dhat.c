/* gb-dhat.c: the JSON that Valgrind's DHAT, or Rust's crate of that name, writes.  Nothing in it is
 * sampled. */
#include "base/io/gb-lines.h"
#include "import/gb-valgrind-frame.h"
#include "import/profile/gb-profile-readers-private.h"

#include <json-glib/json-glib.h>

/* The parser keeps about 100 bytes for each value, and recurses. */
#define SIZE_LIMIT (256 << 20)
#define VALUE_LIMIT (20 << 20)
#define NESTING_LIMIT 16
#define VERSION 2

static const struct
{
  const char *key;
  GbMeasure measure;
  const char *condition; /* the file's switch for it, or NULL */
} figures[] = {
  { "tb", GB_MEASURE_ALLOCATED },        { "tbk", GB_MEASURE_ALLOCATIONS },
  { "eb", GB_MEASURE_SIZE, "bklt" },     { "ebk", GB_MEASURE_COUNT, "bklt" },
  { "gb", GB_MEASURE_AT_PEAK, "bklt" },  { "rb", GB_MEASURE_READ, "bkacc" },
  { "wb", GB_MEASURE_WRITTEN, "bkacc" },
};

typedef struct
{
  GbWriter *writer;
  JsonArray *frames;
  guint32 *locations; /* of each frame, once it is used */
  guint32 measures;
} Reader;

/* A formatter may have sorted the keys, and so put a long command first. */
gboolean
gb_dhat_probe (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);

  return g_regex_match_simple ("^\\s*\\{", text, G_REGEX_MULTILINE, 0)
         && strstr (text, "\"dhatFileVersion\"") != NULL;
}

static JsonNode *
get_value (JsonObject *object, const char *key, GType type)
{
  JsonNode *node = json_object_get_member (object, key);

  return node != NULL && json_node_get_value_type (node) == type ? node : NULL;
}

/* -1 for anything but a whole number that is not negative. */
static gint64
to_number (JsonNode *node)
{
  return node != NULL && json_node_get_value_type (node) == G_TYPE_INT64
             ? MAX (json_node_get_int (node), -1)
             : -1;
}

static const char *
get_text (JsonObject *object, const char *key)
{
  JsonNode *node = get_value (object, key, G_TYPE_STRING);

  return node != NULL ? json_node_get_string (node) : "";
}

static JsonArray *
get_array (JsonObject *object, const char *key)
{
  JsonNode *node = get_value (object, key, JSON_TYPE_ARRAY);

  return node != NULL ? json_node_get_array (node) : NULL;
}

static gboolean
fail_damaged (const char *cause, GError **error)
{
  return gb_fail (error, GB_ERROR_DAMAGED, _ ("This DHAT file is cut short or damaged: %s"), cause);
}

/* Ends @text after the object that it starts with, and sets @rest.  Outside strings only what DHAT
 * writes may occur, since the parser would take comments and other quotes, which could hide
 * nesting. */
static gboolean
measure (char *text, const char **rest, GError **error)
{
  gboolean in_string = FALSE;
  guint depth = 0, n_values = 0;

  for (char *c = text; *c != '\0'; c++)
    if (in_string && *c == '\\' && c[1] != '\0')
      c++;
    else if (*c == '"')
      in_string = !in_string;
    else if (in_string)
      continue;
    else if ((*c == '{' || *c == '[') && ++depth > NESTING_LIMIT)
      return gb_fail (error, GB_ERROR_LIMIT, _ ("The JSON is nested more than %d deep"),
                      NESTING_LIMIT);
    else if (strchr (",[{", *c) != NULL && ++n_values > VALUE_LIMIT)
      return gb_fail (error, GB_ERROR_LIMIT, _ ("The JSON has more than %d values"), VALUE_LIMIT);
    else if ((*c == '}' || *c == ']') && --depth == 0)
      {
        *rest = c + 1;
        return TRUE;
      }
    else if (!g_ascii_isalnum (*c) && strchr ("{}[],:+-. \t\r\n", *c) == NULL)
      return fail_damaged (_ ("it is not JSON"), error);
  return fail_damaged (_ ("its end is missing"), error);
}

static JsonParser *
parse (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GBytes) bytes = gb_input_read_all (input, SIZE_LIMIT, error);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) mistake = NULL;
  g_autofree char *text = NULL;
  const char *rest = "";
  char *start;

  if (bytes == NULL)
    return NULL;
  text = gb_text_decode (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), error);
  if (text == NULL)
    return NULL;
  start = text + strcspn (text, "{");
  if (!measure (start, &rest, error))
    return NULL;
  if (!json_parser_load_from_data (parser, start, rest - start, &mistake)
      || json_parser_get_root (parser) == NULL
      || !JSON_NODE_HOLDS_OBJECT (json_parser_get_root (parser)))
    {
      fail_damaged (mistake != NULL ? mistake->message : _ ("it is not JSON"), error);
      return NULL;
    }
  if (strstr (rest, "dhatFileVersion") != NULL)
    gb_import_warn_of_second (writer);
  return g_steal_pointer (&parser);
}

static gboolean
check_kind (JsonObject *root, GError **error)
{
  gint64 version = to_number (json_object_get_member (root, "dhatFileVersion"));
  const char *mode = get_text (root, "mode");

  if (version != VERSION)
    return gb_fail (error, GB_ERROR_FORMAT,
                    _ ("This DHAT file is not of version %d, which Valgrind 3.17 and later write"),
                    VERSION);
  if (*mode == '\0')
    return fail_damaged (_ ("it does not say its mode"), error);
  if (!g_str_equal (mode, "heap") && !g_str_equal (mode, "rust-heap"))
    return gb_fail (error, GB_ERROR_FORMAT,
                    _ ("This is the output of DHAT's %s mode, which does not measure the heap; use "
                       "--mode=heap"),
                    mode);
  return (get_array (root, "pps") != NULL && get_array (root, "ftbl") != NULL)
         || fail_damaged (_ ("it has no stacks"), error);
}

/* 0 if there is no such frame. */
static guint32
locate (Reader *self, gint64 index)
{
  JsonNode *frame;

  if (index < 0 || index >= json_array_get_length (self->frames))
    return 0;
  frame = json_array_get_element (self->frames, index);
  if (self->locations[index] == 0 && json_node_get_value_type (frame) == G_TYPE_STRING)
    self->locations[index] = gb_import_valgrind_frame (self->writer, json_node_get_string (frame));
  return self->locations[index];
}

static gboolean
read_record (Reader *self, JsonObject *record, guint32 *stack, gint64 *values)
{
  JsonArray *frames = get_array (record, "fs");

  for (guint i = 0; i < G_N_ELEMENTS (figures); i++)
    if (self->measures & GB_MEASURE_BIT (figures[i].measure)
        && (values[figures[i].measure] =
                to_number (json_object_get_member (record, figures[i].key)))
               < 0)
      return FALSE;
  for (guint i = frames != NULL ? json_array_get_length (frames) : 0; i > 0; i--)
    {
      guint32 location = locate (self, to_number (json_array_get_element (frames, i - 1)));

      if (location == 0)
        return FALSE;
      *stack = gb_writer_stack (self->writer, *stack, location);
    }
  return frames != NULL;
}

static gboolean
add_records (Reader *self, JsonArray *records, GbSamples *samples, GError **error)
{
  guint64 n_skipped = 0;

  for (guint i = 0; i < json_array_get_length (records); i++)
    {
      JsonNode *node = json_array_get_element (records, i);
      JsonObject *record = JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;
      JsonArray *frames = record != NULL ? get_array (record, "fs") : NULL;
      gint64 values[GB_N_MEASURES] = { 0 };
      guint32 stack = 0;

      if (frames != NULL && json_array_get_length (frames) > GB_STACK_DEPTH_LIMIT)
        return gb_import_refuse_depth (error);
      if (record == NULL || !read_record (self, record, &stack, values))
        n_skipped++;
      else if (!gb_samples_add (samples, stack, 0, values, error))
        return FALSE;
    }
  if (n_skipped > 0)
    gb_samples_note_damage (samples, n_skipped);
  return TRUE;
}

gboolean
gb_dhat_read (GbInput *input, GbWriter *writer, GbSamples *samples, GError **error)
{
  g_autoptr (JsonParser) parser = parse (input, writer, error);
  JsonObject *root = parser != NULL ? json_node_get_object (json_parser_get_root (parser)) : NULL;
  g_autofree guint32 *locations = NULL;
  g_autofree char *program = NULL;
  Reader self = { writer };
  gint64 pid;

  if (root == NULL || !check_kind (root, error))
    return FALSE;
  self.frames = get_array (root, "ftbl");
  self.locations = locations = g_new0 (guint32, json_array_get_length (self.frames) + 1);
  for (guint i = 0; i < G_N_ELEMENTS (figures); i++)
    {
      JsonNode *is_on =
          figures[i].condition ? get_value (root, figures[i].condition, G_TYPE_BOOLEAN) : NULL;

      if (figures[i].condition == NULL || (is_on != NULL && json_node_get_boolean (is_on)))
        self.measures |= GB_MEASURE_BIT (figures[i].measure);
    }

  pid = to_number (json_object_get_member (root, "pid"));
  program = gb_import_dup_program (get_text (root, "cmd"));
  gb_writer_set_property (writer, GB_PROPERTY_COMMAND, get_text (root, "cmd"));
  gb_samples_begin (
      samples,
      &(GbProfileHeader){ self.measures, pid >= 0 && pid < GB_NO_ID ? pid : GB_NO_ID, program });
  return add_records (&self, get_array (root, "pps"), samples, error);
}
