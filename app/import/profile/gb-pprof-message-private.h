/* gb-pprof-message-private.h: a pprof file, recognised and unpacked. */
#pragma once

#include "base/io/gb-input.h"

#include <pprof.pb-c.h>

typedef struct
{
  Pprof__Profile *profile;
  GPtrArray *blocks; /* which hold all of it */
  gsize room;        /* in the last block */
  gsize allowance;
} GbPprofMessage;

gboolean gb_pprof_probe (const guint8 *head, gsize length);

GbPprofMessage *gb_pprof_message_read (GbInput *input, GError **error);
void gb_pprof_message_free (GbPprofMessage *self);

/* The string at @index, or "" if there is none. */
char *gb_pprof_dup_string (const Pprof__Profile *profile, guint64 index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbPprofMessage, gb_pprof_message_free)
