/* gb-profile-readers-private.h: each reads the input's current member as one profile. */
#pragma once

#include "import/profile/gb-samples-private.h"

gboolean gb_pprof_read (GbInput *input, GbWriter *writer, GbSamples *samples, GError **error);

gboolean gb_jemalloc_probe (const guint8 *head, gsize length);
gboolean gb_jemalloc_read (GbInput *input, GbWriter *writer, GbSamples *samples, GError **error);

gboolean gb_dhat_probe (const guint8 *head, gsize length);
gboolean gb_dhat_read (GbInput *input, GbWriter *writer, GbSamples *samples, GError **error);
