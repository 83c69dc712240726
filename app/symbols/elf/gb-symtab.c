/* gb-symtab.c: the functions that hold a batch of addresses, from ELF symbol tables.
 *
 * A symbol names only the bytes within its size: in a stripped file the nearest one before an
 * address is usually another function.  One with no size, as assembly leaves them, runs to the next
 * symbol, and is believed only in a full table.
 */
#include "symbols/elf/gb-symtab.h"

#include "symbols/elf/gb-demangle.h"

#include <string.h>

typedef struct
{
  const char *name;
  guint64 start;
  guint64 end;
  gboolean local;
} Candidate;

struct GbSymtab
{
  const GbLookup *lookup;
  Candidate *holding;   /* for each address, the best symbol whose size covers it */
  Candidate *preceding; /* the last symbol after the previous address; unnamed if it has a size */
  guint n_visited;
  Candidate nearest;
  const char *last_name;
  guint32 last_id;
};

GbSymtab *
gb_symtab_new (const GbLookup *lookup)
{
  GbSymtab *self = g_new0 (GbSymtab, 1);

  self->lookup = lookup;
  self->holding = g_new0 (Candidate, lookup->n_addresses);
  self->preceding = g_new0 (Candidate, lookup->n_addresses);
  return self;
}

void
gb_symtab_free (GbSymtab *self)
{
  g_free (self->holding);
  g_free (self->preceding);
  g_free (self);
}

/* Lower for the alias that a programmer would write: malloc rather than __libc_malloc. */
static guint64
obscurity (const Candidate *symbol)
{
  gsize length = strcspn (symbol->name, "@");

  return (guint64) symbol->local << 60 | (guint64) MIN (strspn (symbol->name, "_"), 15) << 56
         | length;
}

static gboolean
is_better (const Candidate *a, const Candidate *b)
{
  if (b->name == NULL || a->start != b->start)
    return b->name == NULL || a->start > b->start;
  if (obscurity (a) != obscurity (b))
    return obscurity (a) < obscurity (b);
  return strcmp (a->name, b->name) < 0;
}

/* 0 unless the symbol lies in code. */
static guint64
section_end (Elf *elf, const GElf_Sym *symbol)
{
  GElf_Shdr header;

  if (gelf_getshdr (elf_getscn (elf, symbol->st_shndx), &header) == NULL
      || !(header.sh_flags & SHF_EXECINSTR))
    return 0;
  return header.sh_addr + header.sh_size;
}

static void
add_function (GbSymtab *self, Elf *elf, const GElf_Shdr *table, const GElf_Sym *symbol)
{
  const GbLookup *lookup = self->lookup;
  guint i = gb_addresses_find (lookup->addresses, lookup->n_addresses, symbol->st_value);
  Candidate candidate = { NULL, symbol->st_value, symbol->st_value + symbol->st_size,
                          GELF_ST_BIND (symbol->st_info) == STB_LOCAL };
  gboolean unsized = symbol->st_size == 0 && table->sh_type == SHT_SYMTAB;

  if (i == lookup->n_addresses)
    return;
  if (candidate.start > self->preceding[i].start)
    self->preceding[i] = candidate;
  if (!unsized && lookup->addresses[i] >= candidate.end)
    return;

  candidate.name = elf_strptr (elf, table->sh_link, symbol->st_name);
  if (candidate.name == NULL || candidate.name[0] == '\0')
    return;
  if (unsized)
    {
      candidate.end = section_end (elf, symbol);
      if (candidate.start == self->preceding[i].start
          && is_better (&candidate, &self->preceding[i]))
        self->preceding[i] = candidate;
      return;
    }
  for (; i < lookup->n_addresses && lookup->addresses[i] < candidate.end; i++)
    if (is_better (&candidate, &self->holding[i]))
      self->holding[i] = candidate;
}

/* Assembly often leaves its labels untyped.  Those that start with $ only mark kinds of code. */
static gboolean
is_function (Elf *elf, const GElf_Shdr *table, const GElf_Sym *symbol)
{
  int type = GELF_ST_TYPE (symbol->st_info);
  const char *name;

  if (type != STT_NOTYPE)
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
  name = elf_strptr (elf, table->sh_link, symbol->st_name);
  return name != NULL && name[0] != '$' && name[0] != '.' && section_end (elf, symbol) != 0;
}

void
gb_symtab_add (GbSymtab *self, Elf *elf)
{
  GElf_Ehdr file;

  if (gelf_getehdr (elf, &file) == NULL)
    return;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section)) != NULL;)
    {
      GElf_Shdr table;
      GElf_Sym symbol;
      Elf_Data *data;

      if (gelf_getshdr (section, &table) == NULL
          || (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM)
          || (data = elf_getdata (section, NULL)) == NULL)
        continue;
      for (int i = 1; gelf_getsym (data, i, &symbol) != NULL; i++)
        {
          if (file.e_machine == EM_ARM)
            symbol.st_value &= ~(GElf_Addr) 1; /* the mark of Thumb code */
          if (is_function (elf, &table, &symbol))
            add_function (self, elf, &table, &symbol);
        }
    }
}

guint32
gb_symtab_get_name (GbSymtab *self, guint index)
{
  const char *name = self->holding[index].name;

  for (; self->n_visited <= index; self->n_visited++)
    if (self->preceding[self->n_visited].start != 0)
      self->nearest = self->preceding[self->n_visited];
  if (name == NULL && self->lookup->addresses[index] < self->nearest.end)
    name = self->nearest.name;

  if (name != self->last_name)
    {
      g_autofree char *readable = name ? gb_demangle (name) : NULL;

      self->last_name = name;
      self->last_id = gb_strings_intern (self->lookup->strings, readable, -1);
    }
  return self->last_id;
}

static void
collect_sized (Elf *elf, Elf_Scn *section, GArray *list)
{
  GElf_Shdr table;
  GElf_Sym symbol;
  Elf_Data *data;

  if (gelf_getshdr (section, &table) == NULL
      || (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM)
      || (data = elf_getdata (section, NULL)) == NULL)
    return;
  for (int i = 1; gelf_getsym (data, i, &symbol) != NULL; i++)
    {
      int type = GELF_ST_TYPE (symbol.st_info);
      Candidate candidate = { elf_strptr (elf, table.sh_link, symbol.st_name), symbol.st_value,
                              symbol.st_value + symbol.st_size,
                              GELF_ST_BIND (symbol.st_info) == STB_LOCAL };

      if ((type == STT_OBJECT || type == STT_FUNC) && symbol.st_shndx != SHN_UNDEF
          && symbol.st_size > 0 && candidate.name != NULL && candidate.name[0] != '\0')
        g_array_append_val (list, candidate);
    }
}

static int
compare_candidates (gconstpointer left, gconstpointer right)
{
  const Candidate *a = left, *b = right;

  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  return is_better (b, a) - is_better (a, b);
}

void
gb_symtab_list (Elf *elf, GbSymbolFunc func, gpointer user_data)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (Candidate));
  guint64 reached = 0;

  for (Elf_Scn *section = NULL; (section = elf_nextscn (elf, section)) != NULL;)
    collect_sized (elf, section, list);
  g_array_sort (list, compare_candidates);
  for (guint i = 0; i < list->len; i++)
    {
      const Candidate *symbol = &g_array_index (list, Candidate, i);

      if (symbol->start < reached)
        continue;
      func (symbol->start, symbol->end - symbol->start, symbol->name, user_data);
      reached = symbol->end;
    }
}
