/* gb-symtab.h: the functions that hold a batch of addresses, from ELF symbol tables. */
#pragma once

#include "symbols/gb-lookup.h"

#include <gelf.h>

typedef struct GbSymtab GbSymtab;

/* Borrows @lookup. */
GbSymtab *gb_symtab_new (const GbLookup *lookup);
void gb_symtab_free (GbSymtab *self);

/* Reads the tables of @elf, which must outlive @self. */
void gb_symtab_add (GbSymtab *self, Elf *elf);

/* The readable name for the address at @index, or 0.  Call by ascending @index, after adding. */
guint32 gb_symtab_get_name (GbSymtab *self, guint index);

/* Gives @func each variable and function of @elf that has a size, by address, under its best name.
 */
typedef void (*GbSymbolFunc) (guint64 address, guint64 size, const char *name, gpointer user_data);
void gb_symtab_list (Elf *elf, GbSymbolFunc func, gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSymtab, gb_symtab_free)
