/* gb-symbolize-private.h: the part of gb_symbolize_load() that is about Linux. */
#pragma once

#include "document/gb-document.h"

/* Gives @document the names of ELF frames that were not known when its store was written. */
void gb_symbolize_update_elf (GbDocument *document, const char *symbol_path, GbProgress *progress,
                              GCancellable *cancellable);
