/* gb-plan-file.c: reads symbols, code and imports with libelf. */
#include "record/plan/gb-plan-file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

struct GbPlanFile
{
  Elf *elf;
  GArray *functions;
  GArray *code;
  Elf_Data *dynamic_symbols;
  Elf_Data *dynamic_names;
  GPtrArray *relocations; /* Elf_Data */
  gboolean has_symtab;
  gboolean relocates_code;
  GHashTable *starts;  /* of the functions; NULL until asked for */
  GHashTable *imports; /* a slot, to a name; NULL until asked for */
};

static Elf_Data *
get_data (Elf_Scn *section, Elf_Type type)
{
  Elf_Data *data = elf_getdata (section, NULL);

  return data != NULL && data->d_buf != NULL && data->d_type == type ? data : NULL;
}

static const char *
get_name (const Elf_Data *names, gsize offset)
{
  const char *text = names != NULL ? names->d_buf : NULL;

  return text != NULL && offset < names->d_size && text[names->d_size - 1] == '\0' ? text + offset
                                                                                   : NULL;
}

static void
read_functions (GbPlanFile *self, const Elf_Data *data, const Elf_Data *names,
                gboolean are_exported)
{
  const Elf64_Sym *symbols = data->d_buf;

  for (gsize i = 0; i < data->d_size / sizeof *symbols; i++)
    {
      int type = ELF64_ST_TYPE (symbols[i].st_info);
      GbFunctionSymbol function = { NULL, symbols[i].st_value, symbols[i].st_size, are_exported,
                                    type == STT_GNU_IFUNC };

      if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbols[i].st_shndx != SHN_UNDEF
          && (function.name = get_name (names, symbols[i].st_name)) != NULL)
        g_array_append_val (self->functions, function);
    }
}

static void
read_dynamic (GbPlanFile *self, const Elf_Data *data)
{
  const Elf64_Dyn *entries = data->d_buf;

  for (gsize i = 0; i < data->d_size / sizeof *entries; i++)
    self->relocates_code |=
        entries[i].d_tag == DT_TEXTREL
        || (entries[i].d_tag == DT_FLAGS && (entries[i].d_un.d_val & DF_TEXTREL));
}

static void
read_sections (GbPlanFile *self)
{
  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    {
      const Elf64_Shdr *header = elf64_getshdr (section);
      guint type = header != NULL ? header->sh_type : SHT_NULL;
      Elf_Data *data, *names;

      if (type == SHT_RELA && (data = get_data (section, ELF_T_RELA)) != NULL)
        g_ptr_array_add (self->relocations, data);
      if (type == SHT_DYNAMIC && (data = get_data (section, ELF_T_DYN)) != NULL)
        read_dynamic (self, data);
      if ((type != SHT_SYMTAB && type != SHT_DYNSYM)
          || (data = get_data (section, ELF_T_SYM)) == NULL)
        continue;
      names = get_data (elf_getscn (self->elf, header->sh_link), ELF_T_BYTE);
      read_functions (self, data, names, type == SHT_DYNSYM);
      self->has_symtab |= type == SHT_SYMTAB;
      if (type == SHT_DYNSYM)
        {
          self->dynamic_symbols = data;
          self->dynamic_names = names;
        }
    }
}

/* ---- Files that are stripped even of their sections */

static Elf_Data *
get_loaded (GbPlanFile *self, guint64 address, guint64 size, Elf_Type type)
{
  GElf_Phdr it;

  for (int i = 0; size > 0 && gelf_getphdr (self->elf, i, &it) != NULL; i++)
    if (it.p_type == PT_LOAD && address - it.p_vaddr < it.p_filesz)
      return elf_getdata_rawchunk (self->elf, it.p_offset + address - it.p_vaddr,
                                   MIN (size, it.p_filesz - (address - it.p_vaddr)), type);
  return NULL;
}

/* Only a hash table tells.  In GNU's, the last chain ends at the last symbol. */
static gsize
count_symbols (GbPlanFile *self, guint64 hash, guint64 gnu_hash)
{
  const Elf_Data *data =
      get_loaded (self, hash ?: gnu_hash, hash ? 8 : G_MAXUINT32 - 3, ELF_T_WORD);
  const guint32 *words = data != NULL ? data->d_buf : NULL;
  gsize n = data != NULL ? data->d_size / 4 : 0, buckets, chains, last = 0;

  if (hash != 0 || n < 4)
    return hash != 0 && n == 2 ? words[1] : 0;
  buckets = 4 + 2 * (gsize) words[2];
  chains = buckets + words[0];
  for (gsize i = buckets; i < MIN (chains, n); i++)
    last = MAX (last, words[i]);
  if (last < words[1])
    return words[1];
  while (chains + last - words[1] < n && !(words[chains + last - words[1]] & 1))
    last++;
  return last + 1;
}

static void
read_dynamic_segment (GbPlanFile *self, const GElf_Phdr *segment)
{
  const Elf_Data *data = get_loaded (self, segment->p_vaddr, segment->p_filesz, ELF_T_DYN);
  guint64 values[DT_NUM] = { 0 }, gnu_hash = 0;
  Elf_Data *table;

  if (data == NULL)
    return;
  read_dynamic (self, data);
  for (gsize i = 0; i < data->d_size / sizeof (Elf64_Dyn); i++)
    {
      const Elf64_Dyn *entry = (const Elf64_Dyn *) data->d_buf + i;

      if ((guint64) entry->d_tag < DT_NUM)
        values[entry->d_tag] = entry->d_un.d_val;
      else if (entry->d_tag == DT_GNU_HASH)
        gnu_hash = entry->d_un.d_val;
    }
  self->dynamic_names = get_loaded (self, values[DT_STRTAB], values[DT_STRSZ], ELF_T_BYTE);
  self->dynamic_symbols =
      get_loaded (self, values[DT_SYMTAB],
                  count_symbols (self, values[DT_HASH], gnu_hash) * sizeof (Elf64_Sym), ELF_T_SYM);
  if (self->dynamic_symbols != NULL)
    read_functions (self, self->dynamic_symbols, self->dynamic_names, TRUE);
  if ((table = get_loaded (self, values[DT_RELA], values[DT_RELASZ], ELF_T_RELA)) != NULL)
    g_ptr_array_add (self->relocations, table);
  if ((table = get_loaded (self, values[DT_JMPREL], values[DT_PLTRELSZ], ELF_T_RELA)) != NULL)
    g_ptr_array_add (self->relocations, table);
}

/* ---- Any file */

static void
read_segments (GbPlanFile *self)
{
  gsize size = 0, n = 0;
  const char *bytes = elf_rawfile (self->elf, &size);
  GElf_Phdr segment;

  elf_getphdrnum (self->elf, &n);
  for (gsize i = 0; i < n && gelf_getphdr (self->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && segment.p_offset <= size
        && segment.p_filesz <= size - segment.p_offset)
      {
        GbCodeRange range = { segment.p_vaddr, (const guint8 *) bytes + segment.p_offset,
                              segment.p_filesz };

        g_array_append_val (self->code, range);
      }
    else if (segment.p_type == PT_DYNAMIC && self->dynamic_symbols == NULL)
      read_dynamic_segment (self, &segment);
}

GbPlanFile *
gb_plan_file_new (int fd)
{
  g_autoptr (GbPlanFile) self = g_new0 (GbPlanFile, 1);

  self->functions = g_array_new (FALSE, FALSE, sizeof (GbFunctionSymbol));
  self->code = g_array_new (FALSE, FALSE, sizeof (GbCodeRange));
  self->relocations = g_ptr_array_new ();
  elf_version (EV_CURRENT);
  self->elf = elf_begin (fd, ELF_C_READ_MMAP, NULL);
  if (self->elf == NULL || elf64_getehdr (self->elf) == NULL)
    return NULL;
  read_sections (self);
  read_segments (self);
  return g_steal_pointer (&self);
}

void
gb_plan_file_free (GbPlanFile *self)
{
  g_clear_pointer (&self->starts, g_hash_table_unref);
  g_clear_pointer (&self->imports, g_hash_table_unref);
  g_array_unref (self->functions);
  g_array_unref (self->code);
  g_ptr_array_unref (self->relocations);
  elf_end (self->elf);
  g_free (self);
}

Elf *
gb_plan_file_get_elf (GbPlanFile *self)
{
  return self->elf;
}

const GArray *
gb_plan_file_get_functions (GbPlanFile *self)
{
  return self->functions;
}

const GArray *
gb_plan_file_get_code (GbPlanFile *self)
{
  return self->code;
}

const GbFunctionSymbol *
gb_plan_file_find_function (GbPlanFile *self, const char *name)
{
  const GbFunctionSymbol *functions = (const GbFunctionSymbol *) self->functions->data;

  for (guint i = 0; i < self->functions->len; i++)
    if (functions[i].name[0] == name[0] && strcmp (functions[i].name, name) == 0)
      return &functions[i];
  return NULL;
}

gboolean
gb_plan_file_starts_function (GbPlanFile *self, guint64 address)
{
  if (self->starts == NULL)
    {
      self->starts = g_hash_table_new (NULL, NULL);
      for (guint i = 0; i < self->functions->len; i++)
        g_hash_table_add (
            self->starts,
            GSIZE_TO_POINTER (g_array_index (self->functions, GbFunctionSymbol, i).address));
    }
  return g_hash_table_contains (self->starts, GSIZE_TO_POINTER (address));
}

GbCodeRange
gb_plan_file_get_code_at (GbPlanFile *self, guint64 address)
{
  for (guint i = 0; i < self->code->len; i++)
    {
      const GbCodeRange *range = &g_array_index (self->code, GbCodeRange, i);
      guint64 offset = address - range->address;

      if (offset < range->size)
        return (GbCodeRange){ address, range->bytes + offset, range->size - offset };
    }
  return (GbCodeRange){ address };
}

gsize
gb_plan_file_count_dynamic_symbols (GbPlanFile *self)
{
  return self->dynamic_symbols != NULL ? self->dynamic_symbols->d_size / sizeof (Elf64_Sym) : 0;
}

static const char *
get_dynamic_name (GbPlanFile *self, gsize index, gboolean if_undefined)
{
  const Elf64_Sym *symbol;

  if (index == 0 || index >= gb_plan_file_count_dynamic_symbols (self))
    return NULL;
  symbol = (const Elf64_Sym *) self->dynamic_symbols->d_buf + index;
  return if_undefined && symbol->st_shndx != SHN_UNDEF
             ? NULL
             : get_name (self->dynamic_names, symbol->st_name);
}

static void
read_imports (GbPlanFile *self)
{
  self->imports = g_hash_table_new (NULL, NULL);
  for (guint table = 0; table < self->relocations->len; table++)
    {
      const Elf_Data *data = self->relocations->pdata[table];

      for (gsize i = 0; i < data->d_size / sizeof (Elf64_Rela); i++)
        {
          const Elf64_Rela *entry = (const Elf64_Rela *) data->d_buf + i;
          guint type = ELF64_R_TYPE (entry->r_info);

          if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT)
            g_hash_table_insert (
                self->imports, GSIZE_TO_POINTER (entry->r_offset),
                (char *) get_dynamic_name (self, ELF64_R_SYM (entry->r_info), FALSE));
        }
    }
}

const char *
gb_plan_file_get_import (GbPlanFile *self, guint64 slot)
{
  if (self->imports == NULL)
    read_imports (self);
  return g_hash_table_lookup (self->imports, GSIZE_TO_POINTER (slot));
}

guint64
gb_plan_file_get_pointer (GbPlanFile *self, guint64 slot)
{
  gsize size = 0;
  const guint8 *bytes = gb_plan_file_get_section (self, ".rela.dyn", &size);
  Elf64_Rela entry;

  for (gsize at = 0; at + sizeof entry <= size; at += sizeof entry)
    {
      memcpy (&entry, bytes + at, sizeof entry);
      if (entry.r_offset == slot && ELF64_R_TYPE (entry.r_info) == R_X86_64_RELATIVE)
        return entry.r_addend;
    }
  return 0;
}

gboolean
gb_plan_file_imports (GbPlanFile *self, const char *name)
{
  for (gsize i = 0; i < gb_plan_file_count_dynamic_symbols (self); i++)
    if (g_strcmp0 (get_dynamic_name (self, i, TRUE), name) == 0)
      return TRUE;
  return FALSE;
}

const guint8 *
gb_plan_file_get_section (GbPlanFile *self, const char *name, gsize *size)
{
  gsize names = 0;

  elf_getshdrstrndx (self->elf, &names);
  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    {
      const Elf64_Shdr *header = elf64_getshdr (section);
      const Elf_Data *data;

      if (header != NULL && g_strcmp0 (elf_strptr (self->elf, names, header->sh_name), name) == 0
          && (data = elf_rawdata (section, NULL)) != NULL)
        {
          *size = data->d_size;
          return data->d_buf;
        }
    }
  return NULL;
}

const guint8 *
gb_plan_file_get_constants (GbPlanFile *self, gsize *size)
{
  return elf_nextscn (self->elf, NULL) != NULL ? gb_plan_file_get_section (self, ".rodata", size)
                                               : (const guint8 *) elf_rawfile (self->elf, size);
}

gsize
gb_plan_file_get_build_id (GbPlanFile *self, const guint8 **id)
{
  gssize length = dwelf_elf_gnu_build_id (self->elf, (const void **) id);

  return MAX (length, 0);
}

gboolean
gb_plan_file_is_stripped (GbPlanFile *self)
{
  return !self->has_symtab;
}

gboolean
gb_plan_file_can_be_patched (GbPlanFile *self)
{
  return elf64_getehdr (self->elf)->e_machine == EM_X86_64 && !self->relocates_code;
}
