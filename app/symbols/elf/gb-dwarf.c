/* gb-dwarf.c: inlined functions, files and lines for a batch of addresses.
 *
 * Each unit that holds an address is walked once, from the outside in.  A function claims the
 * addresses in its ranges from the scope around it, so every address ends in its innermost scope,
 * and functions that claim nothing are not entered.
 */
#include "symbols/elf/gb-dwarf.h"

#include "base/containers/gb-containers.h"
#include "symbols/elf/gb-die-names.h"
#include "symbols/elf/gb-split-unit.h"

#include <dwarf.h>

#define NESTING_LIMIT 1024

/* Linkers leave the code that they discard at address 0 or 1. */
#define IS_DISCARDED(start) ((start) <= 1)

typedef struct
{
  Dwarf_Die die;
  guint parent; /* 0 for a unit, and a unit for a physical function */
  guint32 call_file;
  guint32 call_line;
} Scope;

typedef struct
{
  guint scope;
  guint32 file;
  guint32 line;
} Place;

struct GbDwarf
{
  const GbLookup *lookup;
  GbDwarfFile *file;
  GbSplitUnits *splits;
  GbDieNames *names;
  GArray *scopes; /* Scope; 0 is none */
  Place *places;  /* one for each address */

  /* The unit being walked. */
  Dwarf_Die unit;
  const GbSplitUnit *split; /* its other half, or NULL */
  guint unit_scope;
  guint n_homeless;  /* its addresses that no function has claimed */
  GHashTable *files; /* libdw's name of a file to a string id */

  /* The last entries that its two kinds of walk have reached. */
  const void *in_unit;
  const void *in_function;
};

#define scope_at(self, index) (&g_array_index ((self)->scopes, Scope, index))

static guint32
intern_file (GbDwarf *self, const char *name)
{
  gpointer id = g_hash_table_lookup (self->files, name);

  if (id == NULL && name != NULL)
    {
      Dwarf_Attribute attribute;
      const char *folder = dwarf_formstring (dwarf_attr (&self->unit, DW_AT_comp_dir, &attribute));
      g_autofree char *path = NULL;

      /* A relative build folder, as distributions record it, leads nowhere. */
      if (!g_path_is_absolute (name) && folder != NULL && g_path_is_absolute (folder))
        path = g_canonicalize_filename (name, folder);
      id = GUINT_TO_POINTER (gb_strings_intern (self->lookup->strings, path ? path : name, -1));
      g_hash_table_insert (self->files, (gpointer) name, id);
    }
  return GPOINTER_TO_UINT (id);
}

static void
read_line (GbDwarf *self, guint index)
{
  Dwarf_Line *line = dwarf_getsrc_die (&self->unit, self->lookup->addresses[index]);
  int number;

  if (line != NULL && dwarf_lineno (line, &number) == 0)
    {
      self->places[index].file = intern_file (self, dwarf_linesrc (line, NULL, NULL));
      self->places[index].line = number;
    }
}

static void
read_call_site (GbDwarf *self, Scope *scope)
{
  Dwarf_Attribute attribute;
  Dwarf_Files *files;
  Dwarf_Word value;

  if (dwarf_formudata (dwarf_attr (&scope->die, DW_AT_call_line, &attribute), &value) == 0)
    scope->call_line = value;
  if (dwarf_formudata (dwarf_attr (&scope->die, DW_AT_call_file, &attribute), &value) == 0
      && dwarf_getsrcfiles (&self->unit, &files, NULL) == 0)
    scope->call_file = intern_file (self, dwarf_filesrc (files, value, NULL, NULL));
}

/* Moves the addresses within @die from the scope @parent to a new last scope, and counts them. */
static guint
claim (GbDwarf *self, Dwarf_Die *die, guint parent)
{
  const GbLookup *lookup = self->lookup;
  gboolean is_split = parent != 0 && self->split != NULL;
  Scope scope = { *die, parent };
  Dwarf_Addr base, start, end;
  guint count = 0;

  for (ptrdiff_t next = 0;
       (next = is_split ? gb_split_unit_next_range (self->split, die, next, &base, &start, &end)
                        : dwarf_ranges (die, next, &base, &start, &end))
       > 0;)
    for (guint i = gb_addresses_find (lookup->addresses, lookup->n_addresses, start);
         !IS_DISCARDED (start) && i < lookup->n_addresses && lookup->addresses[i] < end; i++)
      if (self->places[i].scope == parent)
        {
          self->places[i].scope = self->scopes->len;
          count++;
          if (parent == 0)
            read_line (self, i);
        }
  if (count > 0)
    g_array_append_val (self->scopes, scope);
  return count;
}

/* A walk goes only forwards from the entry that it has @reached.  An entry can name one of its own
 * descendants as its sibling, and each that did would double the work. */
static gboolean
advance (const void **reached, const Dwarf_Die *die)
{
  if (die->addr <= *reached)
    return FALSE;
  *reached = die->addr;
  return TRUE;
}

static void
walk_function (GbDwarf *self, Dwarf_Die *parent, guint scope, guint depth)
{
  Dwarf_Die die;

  if (depth > NESTING_LIMIT)
    return;
  for (int end = dwarf_child (parent, &die); !end && advance (&self->in_function, &die);
       end = dwarf_siblingof (&die, &die))
    {
      int tag = dwarf_tag (&die);

      if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
        walk_function (self, &die, scope, depth + 1);
      else if (tag == DW_TAG_inlined_subroutine && claim (self, &die, scope) > 0)
        {
          read_call_site (self, scope_at (self, self->scopes->len - 1));
          walk_function (self, &die, self->scopes->len - 1, depth + 1);
        }
    }
}

/* Most functions lie in the unit or its namespaces.  Only a @thorough walk goes through classes and
 * other functions, where compilers put some lambdas and methods. */
static void
walk_unit (GbDwarf *self, Dwarf_Die *parent, gboolean thorough, guint depth)
{
  Dwarf_Die die;

  if (depth > NESTING_LIMIT)
    return;
  for (int end = dwarf_child (parent, &die);
       !end && self->n_homeless > 0 && advance (&self->in_unit, &die);
       end = dwarf_siblingof (&die, &die))
    {
      int tag = dwarf_tag (&die);
      guint count = tag == DW_TAG_subprogram ? claim (self, &die, self->unit_scope) : 0;

      self->n_homeless -= count;
      self->in_function = die.addr;
      if (count > 0)
        walk_function (self, &die, self->scopes->len - 1, depth + 1);
      if (thorough || tag == DW_TAG_namespace || tag == DW_TAG_module)
        walk_unit (self, &die, thorough, depth + 1);
    }
}

/* Returns how many addresses the unit took. */
static guint
search_unit (GbDwarf *self, guint8 type)
{
  Dwarf_Die tree = self->unit;
  guint count = claim (self, &self->unit, 0);

  /* With split DWARF the lines are here and the tree is in a .dwo file, which may be gone. */
  self->split = NULL;
  if (count == 0
      || (type == DW_UT_skeleton
          && (self->split = gb_split_units_find (self->splits, &self->unit, &tree)) == NULL))
    return count;

  self->unit_scope = self->scopes->len - 1;
  self->n_homeless = count;
  for (gboolean thorough = FALSE; thorough <= TRUE; thorough++)
    {
      self->in_unit = tree.addr;
      walk_unit (self, &tree, thorough, 0);
    }
  return count;
}

GbDwarf *
gb_dwarf_new (const GbBuild *build, const GbBuildSearch *search, const GbLookup *lookup)
{
  GbDwarfFile *file =
      gb_dwarf_file_new (gb_build_get_dwarf_file (build), build->parts[GB_BUILD_SHARED]);
  GbDwarf *self = file ? g_new0 (GbDwarf, 1) : NULL;
  guint n_left = lookup->n_addresses;
  Dwarf_CU *unit = NULL;
  guint8 type;

  if (file == NULL)
    return NULL;
  self->splits = gb_split_units_new (build, search, file);
  self->file = file;
  self->lookup = lookup;
  self->names = gb_die_names_new (lookup->strings);
  self->scopes = gb_array_new_numbered (sizeof (Scope));
  self->places = g_new0 (Place, lookup->n_addresses);
  self->files = g_hash_table_new (NULL, NULL);

  /* Units give their own ranges; .debug_aranges would be quicker, but clang leaves it out. */
  while (n_left > 0 && !g_cancellable_is_cancelled (lookup->cancellable)
         && dwarf_get_units (file->dwarf, unit, &unit, NULL, &type, &self->unit, NULL) == 0)
    if (type == DW_UT_compile || type == DW_UT_skeleton)
      n_left -= search_unit (self, type);
  return self;
}

void
gb_dwarf_free (GbDwarf *self)
{
  gb_die_names_free (self->names);
  g_array_unref (self->scopes);
  g_free (self->places);
  g_hash_table_unref (self->files);
  gb_split_units_free (self->splits);
  gb_dwarf_file_free (self->file);
  g_free (self);
}

void
gb_dwarf_list_names (GbDwarf *self, guint index, guint32 function, GArray *names)
{
  const Place *place = &self->places[index];
  Scope *scope = scope_at (self, place->scope);
  GbName name = { 0, place->file, place->line };

  for (; scope_at (self, scope->parent)->parent != 0; scope = scope_at (self, scope->parent))
    {
      name.function = gb_die_names_get (self->names, &scope->die);
      if (name.function != 0)
        g_array_prepend_val (names, name);
      name = (GbName){ 0, scope->call_file, scope->call_line };
    }

  name.function = function;
  if (function == 0 && scope->parent != 0)
    name.function = gb_die_names_get (self->names, &scope->die);
  g_array_prepend_val (names, name);
}
