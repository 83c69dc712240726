/* gb-xml.c: a small XML file as a tree of elements that know their lines. */
#include "settings/gb-xml.h"

#include "settings/gb-settings-file.h"

#include <string.h>

#define DEPTH_LIMIT 128
#define ELEMENT_LIMIT 200000

typedef struct
{
  GbXml *root;
  GbXml *current;
  guint depth;
  guint n_elements;
  guint line;
} Builder;

static void
on_start (GMarkupParseContext *context, const char *name, const char **keys, const char **values,
          gpointer data, GError **error)
{
  Builder *builder = data;
  GbXml *parent = builder->current;
  const char *colon = strrchr (name, ':');
  GbXml *element;

  if (parent == NULL && builder->root != NULL)
    {
      gb_fail (error, GB_ERROR_DAMAGED, _ ("<%s> follows the end of the document"), name);
      return;
    }
  if (++builder->depth > DEPTH_LIMIT || ++builder->n_elements > ELEMENT_LIMIT)
    {
      gb_fail (error, GB_ERROR_LIMIT, _ ("The limit is %d elements, nested %d deep"), ELEMENT_LIMIT,
               DEPTH_LIMIT);
      return;
    }

  element = builder->current = g_new (GbXml, 1);
  *element = (GbXml){ g_strdup (colon ? colon + 1 : name), g_strdupv ((GStrv) keys),
                      g_strdupv ((GStrv) values), builder->line, parent };
  if (parent == NULL)
    builder->root = element;
  else
    {
      *(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
      parent->last_child = element;
    }
}

static void
on_end (GMarkupParseContext *context, const char *name, gpointer data, GError **error)
{
  Builder *builder = data;

  builder->current = builder->current->parent;
  builder->depth--;
}

/* Goes a line at a time, because GMarkup's own count runs ahead at the end of a line. */
static gboolean
feed (Builder *builder, const char *text, GError **error)
{
  static const GMarkupParser callbacks = { on_start, on_end };
  g_autoptr (GMarkupParseContext) context =
      g_markup_parse_context_new (&callbacks, 0, builder, NULL);

  for (gsize length; *text != '\0'; text += length)
    {
      length = strcspn (text, "\n");
      length += text[length] == '\n';
      builder->line++;
      if (!g_markup_parse_context_parse (context, text, length, error))
        return FALSE;
    }
  return g_markup_parse_context_end_parse (context, error)
         && (builder->root != NULL || gb_fail (error, GB_ERROR_FORMAT, _ ("There is no element")));
}

GbXml *
gb_xml_parse (GBytes *bytes, const char *name, GError **error)
{
  g_autofree char *text = gb_settings_decode (bytes, name, error);
  g_autoptr (GError) trouble = NULL;
  Builder builder = { 0 };
  const char *after_position;

  if (text == NULL)
    return NULL;
  if (feed (&builder, text, &trouble))
    return builder.root;

  after_position = trouble->domain == G_MARKUP_ERROR ? strstr (trouble->message, ": ") : NULL;
  gb_settings_fail (error, name, MAX (builder.line, 1), "%s",
                    after_position ? after_position + 2 : trouble->message);
  g_clear_pointer (&builder.root, gb_xml_free);
  return NULL;
}

void
gb_xml_free (GbXml *self)
{
  for (GbXml *child = self->first_child, *next; child != NULL; child = next)
    {
      next = child->next;
      gb_xml_free (child);
    }
  g_free (self->name);
  g_strfreev (self->keys);
  g_strfreev (self->values);
  g_free (self);
}

gboolean
gb_xml_is (const GbXml *self, const char *name)
{
  return g_ascii_strcasecmp (self->name, name) == 0;
}

const char *
gb_xml_get (const GbXml *self, const char *key)
{
  for (guint i = 0; self->keys[i] != NULL; i++)
    if (g_ascii_strcasecmp (self->keys[i], key) == 0)
      return self->values[i];
  return NULL;
}

gboolean
gb_xml_says (const GbXml *self, const char *key, const char *value)
{
  const char *text = gb_xml_get (self, key);

  return text != NULL && g_ascii_strcasecmp (text, value) == 0;
}

gboolean
gb_xml_get_int (const GbXml *self, const char *key, int *value, const char *name, GError **error)
{
  g_autofree char *text = g_strdup (gb_xml_get (self, key));
  gint64 number;

  if (text == NULL)
    return TRUE;
  if (!g_ascii_string_to_signed (g_strstrip (text), 10, -G_MAXINT, G_MAXINT, &number, NULL))
    return gb_settings_fail (error, name, self->line, _ ("%s must be a whole number, not “%s”"),
                             key, text);
  *value = (int) number;
  return TRUE;
}

gboolean
gb_xml_get_boolean (const GbXml *self, const char *key, gboolean *value, const char *name,
                    GError **error)
{
  if (gb_xml_says (self, key, "true") || gb_xml_says (self, key, "1"))
    *value = TRUE;
  else if (gb_xml_says (self, key, "false") || gb_xml_says (self, key, "0"))
    *value = FALSE;
  else if (gb_xml_get (self, key) != NULL)
    return gb_settings_fail (error, name, self->line, _ ("%s must be true or false, not “%s”"), key,
                             gb_xml_get (self, key));
  return TRUE;
}
