/* gb-named-allocators.c: reads the descriptions, and finds their functions by name. */
#include "record/plan/gb-named-allocators.h"

#include "base/gb-error.h"
#include "capture/gb-capture-records.h"
#include "record/plan/gb-bypasses.h"
#include "symbols/elf/gb-demangle.h"

#define MOST_ARGUMENTS 14

typedef struct
{
  char *name;
  GbSignature signature;
  gboolean is_found;
} Named;

struct GbNamedAllocators
{
  GArray *functions; /* Named */
};

static void
clear_named (gpointer named)
{
  g_free (((Named *) named)->name);
}

static gboolean
read_arguments (char *list, GbSignature *signature)
{
  g_auto (GStrv) words = g_strsplit (list, ",", -1);

  for (guint i = 0; words[i] != NULL; i++)
    {
      const char *word = g_strstrip (words[i]);
      gint8 *place = g_str_equal (word, "address") ? &signature->address
                     : g_str_equal (word, "size")  ? &signature->size
                     : g_str_equal (word, "count") ? &signature->count
                                                   : NULL;

      if (place == NULL ? !g_str_equal (word, "_")
                        : *place != GB_NO_ARGUMENT || i >= MOST_ARGUMENTS)
        return FALSE;
      if (place != NULL)
        *place = i;
    }
  return signature->size != GB_NO_ARGUMENT
         || (signature->address != GB_NO_ARGUMENT && signature->count == GB_NO_ARGUMENT);
}

/* A function with both an address and a size frees, unless an earlier one does: then it resizes. */
static gboolean
read_function (GbNamedAllocators *self, char *text, guint32 number, gboolean *has_free)
{
  Named named = { NULL, { 0, GB_NO_ARGUMENT, GB_NO_ARGUMENT, GB_NO_ARGUMENT, number } };
  GbSignature *signature = &named.signature;
  char *open = strrchr (g_strstrip (text), '(');

  if (open == NULL || open == text || !g_str_has_suffix (open, ")"))
    return FALSE;
  text[strlen (text) - 1] = '\0';
  *open = '\0';
  if (!read_arguments (open + 1, signature))
    return FALSE;
  signature->role = signature->address == GB_NO_ARGUMENT             ? GB_ROLE_CUSTOM_ALLOCATE
                    : signature->size != GB_NO_ARGUMENT && *has_free ? GB_ROLE_CUSTOM_REALLOCATE
                                                                     : GB_ROLE_CUSTOM_FREE;
  *has_free |= signature->role == GB_ROLE_CUSTOM_FREE;
  named.name = g_strdup (g_strchomp (text));
  g_array_append_val (self->functions, named);
  return TRUE;
}

static gboolean
read_description (GbNamedAllocators *self, const char *description, guint32 number)
{
  g_auto (GStrv) parts = g_strsplit (description, "/", -1);
  guint first = self->functions->len;
  gboolean has_free = FALSE;

  for (guint i = 0; parts[i] != NULL; i++)
    if (!read_function (self, parts[i], number, &has_free))
      return FALSE;
  return first < self->functions->len
         && g_array_index (self->functions, Named, first).signature.role == GB_ROLE_CUSTOM_ALLOCATE;
}

GbNamedAllocators *
gb_named_allocators_new (const char *const *descriptions, GError **error)
{
  g_autoptr (GbNamedAllocators) self = g_new (GbNamedAllocators, 1);

  self->functions = g_array_new (FALSE, FALSE, sizeof (Named));
  g_array_set_clear_func (self->functions, clear_named);
  for (guint i = 0; descriptions != NULL && descriptions[i] != NULL; i++)
    {
      if (i == GB_MAX_NAMED_ALLOCATORS)
        gb_fail (error, GB_ERROR_USAGE, _ ("At most %d allocators can be named"),
                 GB_MAX_NAMED_ALLOCATORS);
      else if (!read_description (self, descriptions[i], GB_HEAPTRACK_ALLOCATOR + 1 + i))
        gb_fail (
            error, GB_ERROR_USAGE,
            _ ("\"%s\" does not describe an allocator. Write it like "
               "take(_,size)/give(_,address), where each argument is size, count, address or _"),
            descriptions[i]);
      else
        continue;
      return NULL;
    }
  return g_steal_pointer (&self);
}

void
gb_named_allocators_free (GbNamedAllocators *self)
{
  if (self == NULL)
    return;
  g_array_unref (self->functions);
  g_free (self);
}

/* @name is a symbol, or a C++ or Rust function without its parameters. */
static gboolean
is_called (const char *symbol, const char *name, const char *last_word)
{
  gsize length = strlen (name);
  g_autofree char *plain = NULL;

  if (strncmp (symbol, name, length) == 0 && strchr (".@", symbol[length]) != NULL)
    return TRUE;
  if (strstr (symbol, last_word) == NULL || !gb_is_mangled (symbol))
    return FALSE;
  plain = gb_demangle (symbol);
  return strncmp (plain, name, length) == 0 && strchr ("(", plain[length]) != NULL
         && strstr (plain + length, ")::") == NULL;
}

/* What its mangled name is sure to contain: the last identifier outside any template arguments. */
static char *
dup_last_word (const char *name)
{
  const char *start = name;
  int depth = 0;

  for (const char *at = name; *at != '\0'; at++)
    {
      depth += (*at == '<') - (*at == '>');
      start = depth == 0 && *at == ':' ? at + 1 : start;
    }
  return g_str_has_prefix (start, "operator") ? g_strdup ("_Z")
                                              : g_strndup (start, strcspn (start, "<"));
}

static void
remark (GbTargetSearch *search, char *sentence)
{
  gb_target_search_remark (search, GB_NOTICE_UNSEEN_CUSTOM, sentence);
}

static gboolean
are_overloads (const char *one, const char *other)
{
  g_autofree char *a = gb_demangle (one), *b = gb_demangle (other);

  return !g_str_equal (a, b);
}

static void
find_one (Named *named, GbTargetSearch *search)
{
  const GArray *functions = gb_plan_file_get_functions (search->file);
  g_autofree char *last_word = dup_last_word (named->name);
  const char *first = NULL, *overload = NULL, *clone = NULL;
  guint n_before = search->targets->len;

  for (guint i = 0; i < functions->len; i++)
    {
      const GbFunctionSymbol *symbol = &g_array_index (functions, GbFunctionSymbol, i);

      if (!is_called (symbol->name, named->name, last_word) || strstr (symbol->name, ".cold"))
        continue;
      named->is_found = TRUE;
      first = first ?: symbol->name;
      overload = are_overloads (first, symbol->name) ? symbol->name : overload;
      if (gb_suffix_marks_same (symbol->name))
        g_array_append_vals (search->targets, &(GbHookTarget){ *symbol, named->signature }, 1);
      else
        clone = symbol->name;
    }
  if (overload != NULL)
    {
      g_array_set_size (search->targets, n_before);
      remark (search, g_strdup_printf (_ ("%s was not recorded: %s has several functions of that "
                                          "name. Name one by its symbol, such as %s or %s"),
                                       named->name, search->name, first, overload));
    }
  else if (clone != NULL)
    remark (search, g_strdup_printf (_ ("Calls of %s may be missing: the compiler made %s of it in "
                                        "%s, which cannot be hooked. Give it the attribute noipa"),
                                     named->name, clone, search->name));
}

void
gb_named_allocators_find (GbNamedAllocators *self, GbTargetSearch *search)
{
  guint first = search->targets->len;

  for (guint i = 0; i < self->functions->len; i++)
    find_one (&g_array_index (self->functions, Named, i), search);
  gb_bypasses_find_inlined (search, first);
}

GStrv
gb_named_allocators_dup_missing (GbNamedAllocators *self)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; i < self->functions->len; i++)
    if (!g_array_index (self->functions, Named, i).is_found)
      g_strv_builder_add (names, g_array_index (self->functions, Named, i).name);
  return g_strv_builder_end (names);
}
