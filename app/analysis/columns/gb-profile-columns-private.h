/* gb-profile-columns-private.h: the getters of a profile's measures, and its labels as columns. */
#pragma once

#include "analysis/columns/gb-getter-internal.h"

void gb_sums_prepare (GbGetter *self);
gint64 gb_sums_get (const GbGetter *self, const GbKey *key, guint variant);
gint64 gb_sums_measure (const GbGetter *self, const GbKey *key, guint variant, gint64 count,
                        gint64 size);

/* @name in lower case, with _ for whatever an id cannot hold. */
char *gb_label_dup_word (const char *name);

/* The column @id of the labels whose word is that, or that after "label_".  Views name no trace, so
 * any id has one, which lasts as long as the program. */
const GbColumnInfo *gb_label_get_column (const char *id);
