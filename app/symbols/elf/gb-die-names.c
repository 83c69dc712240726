/* gb-die-names.c: readable names of the functions that DWARF describes, each worked out once.
 *
 * A mangled name says everything.  Functions with internal linkage have none, so their namespaces
 * and classes come from the tree.  DWARF has no link to a parent: the way down to an entry is found
 * by searching each level's children, which are kept in order.
 */
#include "symbols/elf/gb-die-names.h"

#include "symbols/elf/gb-demangle.h"

#include <dwarf.h>

#define LINK_LIMIT 16

struct GbDieNames
{
  GbStrings *strings;
  GHashTable *names;    /* the address of an entry to a string id */
  GHashTable *children; /* the address of an entry to a GArray of Dwarf_Die */
};

GbDieNames *
gb_die_names_new (GbStrings *strings)
{
  GbDieNames *self = g_new (GbDieNames, 1);

  self->strings = strings;
  self->names = g_hash_table_new (NULL, NULL);
  self->children = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  return self;
}

void
gb_die_names_free (GbDieNames *self)
{
  g_hash_table_unref (self->names);
  g_hash_table_unref (self->children);
  g_free (self);
}

static gboolean
follow (Dwarf_Die *die, guint link)
{
  Dwarf_Attribute attribute;
  Dwarf_Die target;

  if (dwarf_attr (die, link, &attribute) == NULL)
    return FALSE;
  if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8)
    {
      /* libdw would look in the wrong file. */
      Dwarf *shared = dwarf_getalt (dwarf_cu_getdwarf (attribute.cu));
      Dwarf_Word offset;

      attribute.form = attribute.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
      if (dwarf_formudata (&attribute, &offset) != 0
          || dwarf_offdie (shared, offset, &target) == NULL)
        return FALSE;
    }
  else if (dwarf_formref_die (&attribute, &target) == NULL)
    return FALSE;
  *die = target;
  return TRUE;
}

static gboolean
step_to_declaration (Dwarf_Die *die)
{
  return follow (die, DW_AT_abstract_origin) || follow (die, DW_AT_specification);
}

static const char *
get_text (Dwarf_Die die, guint name)
{
  Dwarf_Attribute attribute;

  for (guint i = 0; i < LINK_LIMIT && !dwarf_hasattr (&die, name); i++)
    if (!step_to_declaration (&die))
      break;
  return dwarf_formstring (dwarf_attr (&die, name, &attribute));
}

/* Moves @die to its child that is or holds @target. */
static gboolean
step_toward (GbDieNames *self, Dwarf_Die *die, const Dwarf_Die *target)
{
  GArray *children = g_hash_table_lookup (self->children, die->addr);
  guint low = 0;

  if (children == NULL)
    {
      Dwarf_Die child;

      children = g_array_new (FALSE, FALSE, sizeof (Dwarf_Die));
      for (int end = dwarf_child (die, &child); !end; end = dwarf_siblingof (&child, &child))
        g_array_append_val (children, child);
      g_hash_table_insert (self->children, die->addr, children);
    }
  for (guint high = children->len; low < high;)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (children, Dwarf_Die, middle).addr <= target->addr)
        low = middle + 1;
      else
        high = middle;
    }
  if (low > 0)
    *die = g_array_index (children, Dwarf_Die, low - 1);
  return low > 0;
}

static const char *
get_scope_name (Dwarf_Die *scope)
{
  const char *name = get_text (*scope, DW_AT_name);

  switch (dwarf_tag (scope))
    {
    case DW_TAG_namespace:
      return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      return name ? name : "{unnamed type}";
    case DW_TAG_subprogram:
      return name;
    default:
      return NULL;
    }
}

static gboolean
is_c (Dwarf_Die *unit)
{
  int language = dwarf_srclang (unit);

  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99
         || language == DW_LANG_C11;
}

static char *
dup_name (GbDieNames *self, Dwarf_Die function)
{
  const char *name = get_text (function, DW_AT_linkage_name);
  GString *path;
  Dwarf_Die scope;

  if (name == NULL)
    name = get_text (function, DW_AT_MIPS_linkage_name);
  if (name != NULL && gb_is_mangled (name))
    return gb_demangle (name);
  if ((name = get_text (function, DW_AT_name)) == NULL)
    return NULL;

  for (guint i = 0; i < LINK_LIMIT; i++)
    if (!step_to_declaration (&function))
      break;
  path = g_string_new (NULL);
  if (dwarf_diecu (&function, &scope, NULL, NULL) != NULL && !is_c (&scope))
    while (step_toward (self, &scope, &function) && scope.addr != function.addr)
      {
        const char *part = get_scope_name (&scope);

        if (part != NULL)
          g_string_append_printf (path, "%s::", part);
      }
  return g_string_free (g_string_append (path, name), FALSE);
}

guint32
gb_die_names_get (GbDieNames *self, Dwarf_Die *function)
{
  Dwarf_Die origin = *function;
  gpointer id;

  follow (&origin, DW_AT_abstract_origin);
  if (!g_hash_table_lookup_extended (self->names, origin.addr, NULL, &id))
    {
      g_autofree char *name = dup_name (self, origin);

      id = GUINT_TO_POINTER (gb_strings_intern (self->strings, name, -1));
      g_hash_table_insert (self->names, origin.addr, id);
    }
  return GPOINTER_TO_UINT (id);
}
