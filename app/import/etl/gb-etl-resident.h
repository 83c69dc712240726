/* gb-etl-resident.h: resident sets, from records that list physical pages. */
#pragma once

#include "import/etl/state/gb-etl-machine.h"
#include "import/etl/state/gb-etl-names.h"
#include "import/etl/state/gb-etl-payload.h"

typedef struct GbEtlResident GbEtlResident;

/* Borrows its arguments. */
GbEtlResident *gb_etl_resident_new (GbEtlMachine *machine, GbEtlNames *names);
void gb_etl_resident_free (GbEtlResident *self);
void gb_etl_resident_add_owner (GbEtlResident *self, GbWinProcess *process,
                                const GbEtlProcessInfo *info);
void gb_etl_resident_add (GbEtlResident *self, const GbEtlRecord *record);

/* Writes the pages that have been added as one snapshot. */
void gb_etl_resident_end_snapshot (GbEtlResident *self);
void gb_etl_resident_finish (GbEtlResident *self);
