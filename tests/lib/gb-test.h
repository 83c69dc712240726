/* gb-test.h: what the C tests share. */
#pragma once

#include "base/gb-progress.h"
#include "record/gb-capture-file.h"

/* Starts GLib's test runner with private XDG folders and a fixed seed, unless one is given. */
void gb_test_init (int *argc, char ***argv);

/* The rounds of a random test.  The sanitizer is several times slower, and gets a third of them. */
#ifdef __SANITIZE_ADDRESS__
#define GB_ROUNDS(n) ((n) / 3)
#else
#define GB_ROUNDS(n) (n)
#endif

/* A path named @name in a folder that is removed after the running test. */
char *gb_test_path (const char *name);

/* Writes such a file, and returns its path. */
char *gb_test_write_file (const char *name, const char *text);

/* Both steps of converting a trace. */
gboolean gb_test_convert (const char *path, const char *output, GbProgress *progress,
                          GCancellable *cancellable, GError **error);

/* A capture without a launcher, which would map its header and mark the end there. */
GbCaptureFile *gb_test_begin_capture (const char *path);
void gb_test_end_capture (GbCaptureFile *file, const char *path);
