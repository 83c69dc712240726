/* gb-settings-file.h: what the readers of profiles, stack tags and suppressions share. */
#pragma once

#include "base/gb-error.h"

#define GB_SETTINGS_SIZE_LIMIT (16 << 20)

/* The bytes of @path, which may be a pipe, up to one more than the limit. */
GBytes *gb_settings_read (const char *path, GError **error);

/* As UTF-8 with LF line ends, whatever the encoding.  Messages call the file @name. */
char *gb_settings_decode (GBytes *bytes, const char *name, GError **error);

/* Sets "NAME, line LINE: ..." and returns FALSE. */
gboolean gb_settings_fail (GError **error, const char *name, guint line, const char *format, ...)
    G_GNUC_PRINTF (4, 5);

/* Adds the same to @notes, which may be NULL.  After a hundred, one note stands for the rest. */
void gb_settings_note (GPtrArray *notes, const char *name, guint line, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
