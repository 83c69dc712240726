/* gb-stack-tags.c: WPA's .stacktags files, as rules for the stack_tag column.
 *
 * Each Entrypoint is one rule.  Of the rules that a frame meets, the one with the highest priority
 * wins, and the first of equals.  Patterns are kept in lower case.
 */
#include "settings/gb-stack-tags.h"

#include "settings/gb-settings-file.h"
#include "settings/gb-xml.h"

#include <string.h>

#define TAG_NAME_LIMIT 1024 /* bytes, with the names of the tags around it */

typedef enum
{
  HINT_NONE,
  HINT_CALLER,
  HINT_CALLEE,
} Hint;

typedef struct
{
  const char *name;
  int priority;
  Hint hint;
  gboolean only_module;
} Tag;

typedef struct
{
  Tag tag;
  const char *module;
  const char *method;
} Rule;

typedef struct
{
  GbStackRules base;
  GArray *rules; /* Rule; rule n is element n - 1 */
  GStringChunk *text;
} Tags;

typedef struct
{
  Tags *tags;
  const char *name;
  GPtrArray *notes;
} Reader;

/* TRUE if all of @text fits @pattern, where * is any run of characters. */
static gboolean
fits (const char *pattern, const char *text)
{
  const char *after_star = NULL;
  const char *retry = NULL;

  while (*text != '\0')
    if (*pattern == '*')
      {
        after_star = ++pattern;
        retry = text;
      }
    else if (*pattern == *text)
      {
        pattern++;
        text++;
      }
    else if (after_star != NULL)
      {
        pattern = after_star;
        text = ++retry;
      }
    else
      return FALSE;
  return pattern[strspn (pattern, "*")] == '\0';
}

/* Another spelling that a rule may use for @function, or NULL: a system call's twin name, or a C++
 * name without the parameters that it has on Linux. */
static char *
dup_alias (const char *module, const char *function)
{
  const char *end = strrchr (function, ')');
  guint depth = 0;

  if ((strcmp (module, "ntdll.dll") == 0 || strcmp (module, "ntoskrnl.exe") == 0)
      && (g_str_has_prefix (function, "nt") || g_str_has_prefix (function, "zw")))
    return g_strconcat (function[0] == 'n' ? "zw" : "nt", function + 2, NULL);
  if (end == NULL || strchr (end, ':') != NULL)
    return NULL;
  for (; end > function; end--)
    if ((depth += (*end == ')') - (*end == '(')) == 0)
      return g_strndup (function, end - function);
  return NULL;
}

static const Rule *
get_rule (const GbStackRules *base, guint rule)
{
  return &g_array_index (((const Tags *) base)->rules, Rule, rule - 1);
}

static int
rank (const GbStackRules *base, guint rule)
{
  return get_rule (base, rule)->tag.priority;
}

static guint
match (const GbStackRules *base, const GbFrameInfo *frame)
{
  g_autofree char *module = g_utf8_strdown (frame->module ? frame->module : "", -1);
  g_autofree char *function = g_utf8_strdown (frame->function ? frame->function : "", -1);
  g_autofree char *alias = dup_alias (module, function);
  guint best = 0;

  for (guint i = 1; i <= ((const Tags *) base)->rules->len; i++)
    {
      const Rule *rule = get_rule (base, i);

      if ((best == 0 || rule->tag.priority > rank (base, best)) && fits (rule->module, module)
          && (fits (rule->method, function) || (alias != NULL && fits (rule->method, alias))))
        best = i;
    }
  return best;
}

static char *
name_tag (const GbStackRules *base, guint rule, const GbFrameInfo *caller,
          const GbFrameInfo *callee)
{
  const Tag *tag = &get_rule (base, rule)->tag;
  const GbFrameInfo *other = tag->hint == HINT_CALLER ? caller : callee;

  if (tag->hint == HINT_NONE || other == NULL)
    return g_strdup (tag->name);
  return g_strjoin ("\\", tag->name, tag->only_module ? other->module : other->label, NULL);
}

static void
clear (gpointer data)
{
  Tags *self = data;

  g_array_unref (self->rules);
  g_string_chunk_free (self->text);
}

static GbStackRules *
tags_new (void)
{
  Tags *self = g_atomic_rc_box_new0 (Tags);

  self->base = (GbStackRules){ match, rank, name_tag, clear };
  self->rules = g_array_new (FALSE, FALSE, sizeof (Rule));
  self->text = g_string_chunk_new (4096);
  return &self->base;
}

static const char *
keep_pattern (Tags *self, const char *pattern)
{
  g_autofree char *lower = g_strstrip (g_utf8_strdown (pattern ? pattern : "", -1));

  return *lower ? g_string_chunk_insert_const (self->text, lower) : "*";
}

static gboolean
read_entrypoint (Reader *self, const GbXml *element, const Tag *tag, GError **error)
{
  const char *module = gb_xml_get (element, "Module");
  const char *method = gb_xml_get (element, "Method");
  Rule rule = { *tag, keep_pattern (self->tags, module), keep_pattern (self->tags, method) };

  if (module == NULL || *module == '\0')
    return gb_settings_fail (error, self->name, element->line, _ ("An Entrypoint needs a Module"));
  if (*tag->name == '\0')
    return gb_settings_fail (error, self->name, element->line,
                             _ ("An Entrypoint must be inside a Tag that has a Name"));
  g_array_append_val (self->tags->rules, rule);
  return TRUE;
}

static gboolean
read_hint (Reader *self, const GbXml *element, Tag *tag, GError **error)
{
  if (gb_xml_says (element, "HintOperator", "Caller"))
    tag->hint = HINT_CALLER;
  else if (gb_xml_says (element, "HintOperator", "Callee"))
    tag->hint = HINT_CALLEE;
  else
    return gb_settings_fail (error, self->name, element->line,
                             _ ("A HintTag needs a HintOperator of Caller or Callee"));
  return gb_xml_get_boolean (element, "OnlyShowModule", &tag->only_module, self->name, error);
}

/* A misspelt Method would otherwise widen its rule to the whole module without a word. */
static void
note_unknown_attributes (Reader *self, const GbXml *element, const char *const *known)
{
  for (guint i = 0; element->keys[i] != NULL; i++)
    {
      g_autofree char *key = g_ascii_strdown (element->keys[i], -1);

      if (!g_strv_contains (known, key) && !g_str_has_prefix (key, "xmlns") && !strchr (key, ':'))
        gb_settings_note (self->notes, self->name, element->line,
                          _ ("Goldbar has no equivalent for the attribute %s"), element->keys[i]);
    }
}

static gboolean
read_tag (Reader *self, const GbXml *element, const char *outer, GError **error)
{
  static const char *const of_tags[] = { "name", "priority", "hintoperator", "onlyshowmodule",
                                         NULL };
  static const char *const of_entrypoints[] = { "module", "method", NULL };
  const char *own = gb_xml_get (element, "Name");
  g_autofree char *name = g_strconcat (outer, *outer && own && *own ? "\\" : "", own, NULL);
  Tag tag = { .only_module = TRUE };

  if (strlen (name) > TAG_NAME_LIMIT)
    return gb_settings_fail (error, self->name, element->line,
                             _ ("A tag's full name may have at most %d bytes"), TAG_NAME_LIMIT);
  tag.name = g_string_chunk_insert_const (self->tags->text, name);
  if (!gb_xml_get_int (element, "Priority", &tag.priority, self->name, error)
      || (gb_xml_is (element, "HintTag") && !read_hint (self, element, &tag, error)))
    return FALSE;
  note_unknown_attributes (self, element, of_tags);

  for (const GbXml *child = element->first_child; child != NULL; child = child->next)
    if (gb_xml_is (child, "Tag") || gb_xml_is (child, "HintTag"))
      {
        if (!read_tag (self, child, name, error))
          return FALSE;
      }
    else if (!gb_xml_is (child, "Entrypoint"))
      gb_settings_note (self->notes, self->name, child->line,
                        _ ("Goldbar has no equivalent for <%s>"), child->name);
    else if (read_entrypoint (self, child, &tag, error))
      note_unknown_attributes (self, child, of_entrypoints);
    else
      return FALSE;
  return TRUE;
}

static gboolean
add_file (GbStackRules *rules, GBytes *bytes, const char *name, GPtrArray *notes, GError **error)
{
  g_autoptr (GbXml) root = gb_xml_parse (bytes, name, error);
  Reader reader = { (Tags *) rules, name, notes };

  if (root == NULL)
    return FALSE;
  if (!gb_xml_is (root, "Tag"))
    return gb_settings_fail (error, name, root->line,
                             _ ("A file of stack tags starts with <Tag>, not <%s>"), root->name);
  return read_tag (&reader, root, "", error);
}

GbStackRules *
gb_stack_tags_load (const char *const *paths, GPtrArray *notes, GError **error)
{
  g_autoptr (GbStackRules) rules = tags_new ();

  for (; *paths != NULL; paths++)
    {
      g_autoptr (GBytes) bytes = gb_settings_read (*paths, error);

      if (bytes == NULL || !add_file (rules, bytes, *paths, notes, error))
        return NULL;
    }
  return g_steal_pointer (&rules);
}
