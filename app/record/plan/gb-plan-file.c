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
  gsize dynamic_names; /* a section's number */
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

static void
read_functions (GbPlanFile *self, const Elf_Data *data, const Elf64_Shdr *header)
{
  const Elf64_Sym *symbols = data->d_buf;

  for (gsize i = 0; i < data->d_size / sizeof *symbols; i++)
    {
      int type = ELF64_ST_TYPE (symbols[i].st_info);
      GbFunctionSymbol function = { NULL, symbols[i].st_value, symbols[i].st_size,
                                    header->sh_type == SHT_DYNSYM, type == STT_GNU_IFUNC };

      if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbols[i].st_shndx != SHN_UNDEF
          && (function.name = elf_strptr (self->elf, header->sh_link, symbols[i].st_name)) != NULL)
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
      Elf_Data *data;

      if (type == SHT_DYNAMIC && (data = get_data (section, ELF_T_DYN)) != NULL)
        read_dynamic (self, data);
      if ((type != SHT_SYMTAB && type != SHT_DYNSYM)
          || (data = get_data (section, ELF_T_SYM)) == NULL)
        continue;
      read_functions (self, data, header);
      self->has_symtab |= type == SHT_SYMTAB;
      if (type == SHT_DYNSYM)
        {
          self->dynamic_symbols = data;
          self->dynamic_names = header->sh_link;
        }
    }
}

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
}

GbPlanFile *
gb_plan_file_new (int fd)
{
  g_autoptr (GbPlanFile) self = g_new0 (GbPlanFile, 1);

  self->functions = g_array_new (FALSE, FALSE, sizeof (GbFunctionSymbol));
  self->code = g_array_new (FALSE, FALSE, sizeof (GbCodeRange));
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
             : elf_strptr (self->elf, self->dynamic_names, symbol->st_name);
}

static void
read_imports (GbPlanFile *self)
{
  self->imports = g_hash_table_new (NULL, NULL);
  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    {
      const Elf64_Shdr *header = elf64_getshdr (section);
      const Elf_Data *data =
          header != NULL && header->sh_type == SHT_RELA ? get_data (section, ELF_T_RELA) : NULL;

      for (gsize i = 0; data != NULL && i < data->d_size / sizeof (Elf64_Rela); i++)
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
