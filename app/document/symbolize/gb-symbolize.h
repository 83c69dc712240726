/* gb-symbolize.h: names for the code addresses of a trace.
 *
 * ELF names are found while the store is written, because the files on this machine will change.
 * PDB names, and ELF names from files that came later, are added to an open document.
 */
#pragma once

#include "document/gb-document.h"

/* Names the ELF locations of @catalog that have no names yet; call it before gb_writer_finish().
 * @trace is the path that it was read from, and @binaries may be NULL.
 * Returns sentences for gb_writer_warn(), often none, or NULL with @error set if cancelled. */
GStrv gb_symbolize_elf (GbCatalog *catalog, const char *trace, GbBinaries *binaries,
                        GbProgress *progress, GCancellable *cancellable, GError **error);

/* The warnings of @catalog, less those about modules that have since been given names. */
GStrv gb_symbolize_list_trace_warnings (const GbCatalog *catalog);

typedef enum
{
  GB_SYMBOLS_NOT_LOADED, /* nobody has looked yet */
  GB_SYMBOLS_LOADED,
  GB_SYMBOLS_NOT_FOUND,
  GB_SYMBOLS_MISMATCHED,   /* the only PDBs found are of other builds */
  GB_SYMBOLS_FAILED,       /* a damaged PDB, or a server that did not answer */
  GB_SYMBOLS_UNIDENTIFIED, /* the trace does not say which PDB the module needs */
} GbSymbolsState;

/* How one Windows module that stacks pass through has fared. */
typedef struct
{
  char *module; /* its base name */
  char *pdb;    /* the PDB's base name, or NULL */
  char *key;    /* its GUID and age as a symbol store spells them, or NULL */
  GbSymbolsState state;
  char *message; /* a sentence: where the names came from, or why there are none */
  GStrv places;  /* where Goldbar looked, in order, each as "place: outcome" */
  guint n_addresses;
  guint n_named;
} GbModuleStatus;

/* Translated: "Loaded", "Not found". */
const char *gb_symbols_state_get_title (GbSymbolsState state);

/* The GbModuleStatuses of @document by module name, without searching.  Empty for a trace with no
 * Windows modules. */
GPtrArray *gb_symbolize_list_modules (GbDocument *document);

/* Finds PDBs for the modules that have no names yet: beside the trace, inside its archive, then
 * along @symbol_path (in _NT_SYMBOL_PATH's syntax, or NULL), and gives the names to
 * gb_document_set_symbols().  Looks in the same folders for ELF debug files.  Blocks, but returns
 * at once if no module needs names.
 *
 * Returns the GbModuleStatuses, or NULL if cancelled; the modules finished by then keep their
 * names. */
GPtrArray *gb_symbolize_load (GbDocument *document, const char *symbol_path, GbProgress *progress,
                              GCancellable *cancellable, GError **error);

/* Sentences for standard error: one for each refused PDB or failed server in @statuses and, with
 * @with_missing, one for all the modules that had no PDB. */
GStrv gb_symbolize_list_warnings (GPtrArray *statuses, gboolean with_missing);

/* @first (from --symbols, or NULL), the user's saved paths and _NT_SYMBOL_PATH, joined by ";". */
char *gb_symbolize_dup_path (const char *first);

/* The entries of Configure Symbol Paths, kept in the user's configuration folder. */
GStrv gb_symbolize_dup_saved_paths (void);
gboolean gb_symbolize_save_paths (const char *const *paths, GError **error);
