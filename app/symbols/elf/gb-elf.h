/* gb-elf.h: names for addresses in an ELF module. */
#pragma once

#include "symbols/elf/gb-binaries.h"
#include "symbols/elf/gb-mapped-code.h"
#include "symbols/gb-lookup.h"

typedef struct
{
  const char *path;
  const char *identity; /* in lower-case hex, or NULL: as gb_binaries_keep() gives it */
  gint64 recorded;      /* real time in microseconds, or 0.  A file that has changed since then is
                         * not used, unless there is an identity to go by */
  GbMappedCode mapped;  /* if there is one, addresses are places in the file */

  GbBinaries *binaries;       /* or NULL */
  const char *const *folders; /* where else to look, or NULL */
  gboolean asks_servers;      /* those of DEBUGINFOD_URLS */
} GbElfRequest;

/* Names the addresses of @lookup, which are as the module was linked, from the symbol tables and
 * the DWARF of its build.  FALSE if there is no usable file at all, or if cancelled. */
gboolean gb_elf_resolve (const GbElfRequest *request, const GbLookup *lookup, GError **error);

typedef struct
{
  guint64 address; /* as the module was linked */
  guint64 size;
  char *name; /* mangled */
} GbElfSymbol;

/* The GbElfSymbols of the variables and functions that have a size, by address, with one name for
 * each.  Empty if there is no usable file. */
GArray *gb_elf_list_symbols (const GbElfRequest *request);

/* The most that the frames of a module say. */
typedef enum
{
  GB_ELF_NO_NAMES,
  GB_ELF_FUNCTIONS,
  GB_ELF_LINES,
  GB_ELF_INLINES,
} GbElfDetail;

/* TRUE if a file can be found that is likely to tell more than is @known.  Reads no symbols. */
gboolean gb_elf_can_tell_more (const GbElfRequest *request, GbElfDetail known,
                               GCancellable *cancellable);
