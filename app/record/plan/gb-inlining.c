/* gb-inlining.c: a copy is known by its name and line, since each unit may describe it anew. */
#include "record/plan/gb-inlining.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define MOST_OTHER_ENTRIES 1000000
#define DEEPEST 100

typedef struct
{
  const char *name;
  int line;
} Source;

typedef struct
{
  const GbHookTarget *targets;
  Source *sources;
  guint n;
  GbInlinedFunc func;
  gpointer data;
  gsize n_visited;
} Search;

typedef gboolean (*Visit) (Search *self, Dwarf_Die *entry);

static Source
get_source (Dwarf_Die *entry)
{
  Source source = { dwarf_diename (entry) };

  dwarf_decl_line (entry, &source.line);
  return source;
}

static gboolean
note_definition (Search *self, Dwarf_Die *entry)
{
  for (guint i = 0; i < self->n && dwarf_tag (entry) == DW_TAG_subprogram; i++)
    if (dwarf_haspc (entry, self->targets[i].symbol.address) > 0)
      self->sources[i] = get_source (entry);
  return FALSE;
}

static gboolean
report_copy (Search *self, Dwarf_Die *entry)
{
  Dwarf_Addr base, start, end;
  Source source;

  if (dwarf_tag (entry) != DW_TAG_inlined_subroutine || (source = get_source (entry)).name == NULL)
    return FALSE;
  for (guint i = 0; i < self->n; i++)
    if (self->sources[i].line == source.line && g_strcmp0 (self->sources[i].name, source.name) == 0)
      return dwarf_ranges (entry, 0, &base, &start, &end) > 0
             && self->func (&self->targets[i], start, self->data);
  return FALSE;
}

static gboolean
walk (Search *self, Dwarf_Die *parent, Visit visit, guint depth)
{
  Dwarf_Die entry;

  if (depth == DEEPEST || dwarf_child (parent, &entry) != 0)
    return FALSE;
  do
    {
      self->n_visited++;
      if (visit (self, &entry) || walk (self, &entry, visit, depth + 1))
        return TRUE;
    }
  while (dwarf_siblingof (&entry, &entry) == 0);
  return FALSE;
}

static gboolean
defines_any (const Search *self, Dwarf_Die *unit)
{
  for (guint i = 0; i < self->n; i++)
    if (dwarf_haspc (unit, self->targets[i].symbol.address) > 0)
      return TRUE;
  return FALSE;
}

static gboolean
walk_units (Search *self, Dwarf *dwarf, gboolean defining, Visit visit)
{
  Dwarf_CU *at = NULL;
  Dwarf_Die unit;

  self->n_visited = 0;
  while (dwarf_get_units (dwarf, at, &at, NULL, NULL, &unit, NULL) == 0
         && (defining || self->n_visited < MOST_OTHER_ENTRIES))
    if (unit.addr != NULL && defines_any (self, &unit) == defining && walk (self, &unit, visit, 0))
      return TRUE;
  return FALSE;
}

void
gb_inlining_find (GbPlanFile *file, const GbHookTarget *targets, guint n, GbInlinedFunc func,
                  gpointer data)
{
  Dwarf *dwarf = dwarf_begin_elf (gb_plan_file_get_elf (file), DWARF_C_READ, NULL);
  g_autofree Source *sources = g_new0 (Source, n);
  Search self = { targets, sources, n, func, data };

  if (dwarf == NULL)
    return;
  walk_units (&self, dwarf, TRUE, note_definition);
  if (self.n_visited > 0 && !walk_units (&self, dwarf, TRUE, report_copy))
    walk_units (&self, dwarf, FALSE, report_copy);
  dwarf_end (dwarf);
}
