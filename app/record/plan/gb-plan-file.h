/* gb-plan-file.h: what planning needs to know of an ELF file.  Addresses are the file's own. */
#pragma once

#include <glib.h>
#include <libelf.h>

typedef struct GbPlanFile GbPlanFile;

typedef struct
{
  const char *name;
  guint64 address;
  guint64 size;
  gboolean is_exported;
  gboolean is_indirect; /* the address is that of a function that chooses the function */
} GbFunctionSymbol;

typedef struct
{
  guint64 address;
  const guint8 *bytes;
  gsize size;
} GbCodeRange;

/* NULL unless it is a 64-bit ELF file.  @fd stays the caller's, and must stay open. */
GbPlanFile *gb_plan_file_new (int fd);
void gb_plan_file_free (GbPlanFile *self);

Elf *gb_plan_file_get_elf (GbPlanFile *self);

/* GbFunctionSymbol, from both symbol tables; and GbCodeRange, for each executable segment. */
const GArray *gb_plan_file_get_functions (GbPlanFile *self);
const GArray *gb_plan_file_get_code (GbPlanFile *self);

/* NULL if the file defines no function of that name.  This looks at every symbol. */
const GbFunctionSymbol *gb_plan_file_find_function (GbPlanFile *self, const char *name);

gboolean gb_plan_file_starts_function (GbPlanFile *self, guint64 address);

/* The code from @address to the end of its segment.  It is empty if that is no code. */
GbCodeRange gb_plan_file_get_code_at (GbPlanFile *self, guint64 address);

/* The symbol that the loader stores at @slot, or NULL. */
const char *gb_plan_file_get_import (GbPlanFile *self, guint64 slot);
gboolean gb_plan_file_imports (GbPlanFile *self, const char *name);

/* The address in the file itself that the loader stores at @slot; 0 if none is known. */
guint64 gb_plan_file_get_pointer (GbPlanFile *self, guint64 slot);

/* The contents of a section, or NULL. */
const guint8 *gb_plan_file_get_section (GbPlanFile *self, const char *name, gsize *size);

/* Bytes that include its strings, or NULL. */
const guint8 *gb_plan_file_get_constants (GbPlanFile *self, gsize *size);

/* Returns the length, which is 0 if it has none. */
gsize gb_plan_file_get_build_id (GbPlanFile *self, const guint8 **id);

gsize gb_plan_file_count_dynamic_symbols (GbPlanFile *self);
gboolean gb_plan_file_is_stripped (GbPlanFile *self);

/* Whether it is for x86-64, and its code is the same in memory as in the file. */
gboolean gb_plan_file_can_be_patched (GbPlanFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPlanFile, gb_plan_file_free)
