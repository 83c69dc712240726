/* gb-binaries.c: the ELF files of a recording, kept from when they were loaded until they are read.
 *
 * A file is either held open or copied into one nameless spool.  Holding is free, but it makes the
 * file's mount busy, does not survive a rewrite in place, and takes a descriptor.  So only the
 * system's files and large ones are held, and only on mounts that are older than the recording.
 */
#include "symbols/elf/gb-binaries-private.h"

#include "base/io/gb-fd.h"
#include "symbols/elf/gb-binary-cache.h"
#include "symbols/gb-files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGE_SIZE (8 << 20)
#define SPOOL_LIMIT (G_GUINT64_CONSTANT (2) << 30)
#define PAGE_LIMIT 65536 /* no page is larger */
#define COPY_SIZE (1 << 18)

/* File times move in steps, so those of a file that is younger may hide its next change. */
#define SETTLED_AGE (2 * G_USEC_PER_SEC)

typedef struct
{
  char *path; /* NULL if there is no such part */
  int fd;     /* -1 if it is in the spool */
  guint64 offset;
  guint64 size;
} Kept;

typedef struct
{
  Kept parts[GB_BUILD_N_PARTS];
} Entry;

struct GbBinaries
{
  GMutex lock;
  GHashTable *entries;    /* an identity to its Entry */
  GHashTable *identities; /* what fstat() said of a file, to its identity */
  GHashTable *old_mounts; /* their ids */
  guint n_spare_descriptors;
  int spool;
  guint64 spool_size;
};

static void
kept_clear (Kept *kept)
{
  if (kept->path != NULL && kept->fd >= 0)
    close (kept->fd);
  g_clear_pointer (&kept->path, g_free);
}

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  for (guint i = 0; i < GB_BUILD_N_PARTS; i++)
    kept_clear (&entry->parts[i]);
  g_free (entry);
}

static GHashTable *
list_mounts (void)
{
  GHashTable *ids = g_hash_table_new (NULL, NULL);
  g_autofree char *text = NULL;

  g_file_get_contents ("/proc/self/mountinfo", &text, NULL, NULL);
  for (const char *line = text; line != NULL && line[0] != '\0'; line = strchr (line + 1, '\n'))
    g_hash_table_add (ids, GUINT_TO_POINTER (g_ascii_strtoull (line, NULL, 10)));
  return ids;
}

GbBinaries *
gb_binaries_new (void)
{
  GbBinaries *self = g_new0 (GbBinaries, 1);
  struct rlimit limit = { 0 };

  getrlimit (RLIMIT_NOFILE, &limit);
  g_mutex_init (&self->lock);
  self->entries = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, entry_free);
  self->identities = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->old_mounts = list_mounts ();
  self->n_spare_descriptors = MIN (limit.rlim_cur / 4, 4096);
  self->spool = -1;
  return self;
}

void
gb_binaries_free (GbBinaries *self)
{
  g_hash_table_unref (self->entries);
  g_hash_table_unref (self->identities);
  g_hash_table_unref (self->old_mounts);
  if (self->spool >= 0)
    close (self->spool);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static gboolean
is_same_file (int fd, const char *path)
{
  struct stat ours, theirs;

  return fstat (fd, &ours) == 0 && stat (path, &theirs) == 0 && ours.st_dev == theirs.st_dev
         && ours.st_ino == theirs.st_ino;
}

/* A descriptor of @file that keeps no mount of the recorded program's busy, or -1. */
static int
reopen_harmlessly (GbBinaries *self, const GbElfFile *file)
{
  int fd = is_same_file (file->fd, file->path) ? gb_open_regular (file->path, NULL) : -1;
  struct statx status;

  if (fd >= 0 && statx (fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status) == 0
      && (status.stx_mask & STATX_MNT_ID)
      && !g_hash_table_contains (self->old_mounts, GUINT_TO_POINTER (status.stx_mnt_id)))
    {
      close (fd);
      return -1;
    }
  return fd;
}

static gboolean
copy_to_spool (GbBinaries *self, int fd, Kept *kept)
{
  g_autofree char *buffer = g_malloc (COPY_SIZE);

  if (self->spool_size + kept->size > SPOOL_LIMIT
      || (self->spool < 0 && (self->spool = gb_open_nameless_file ()) < 0))
    return FALSE;
  kept->offset = self->spool_size;
  for (guint64 done = 0; done < kept->size; done += COPY_SIZE)
    {
      gsize n = MIN (kept->size - done, COPY_SIZE);

      if (gb_read_at (fd, done, buffer, n) != n
          || !gb_write_at (self->spool, kept->offset + done, buffer, n))
        {
          /* The disk may be full, and the capture needs the room more. */
          if (ftruncate (self->spool, kept->offset) != 0)
            self->spool_size = SPOOL_LIMIT;
          return FALSE;
        }
    }
  self->spool_size += (kept->size + PAGE_LIMIT - 1) / PAGE_LIMIT * PAGE_LIMIT;
  return TRUE;
}

/* Of two files of one build, the larger is the less stripped. */
static void
keep_part (GbBinaries *self, Kept *slot, const GbElfFile *file)
{
  gboolean may_hold = self->n_spare_descriptors > 0;
  Kept kept = { .fd = -1 };
  struct stat status;

  if (fstat (file->fd, &status) != 0
      || (slot->path != NULL && slot->size >= (guint64) status.st_size))
    return;
  kept.size = status.st_size;
  if (may_hold
      && (kept.size >= LARGE_SIZE || g_str_has_prefix (file->path, "/usr/")
          || g_str_has_prefix (file->path, "/lib")))
    kept.fd = reopen_harmlessly (self, file);
  if (kept.fd < 0 && !copy_to_spool (self, file->fd, &kept)
      && (!may_hold || (kept.fd = reopen_harmlessly (self, file)) < 0))
    return;
  self->n_spare_descriptors -= kept.fd >= 0;
  kept.path = g_strdup (file->path);
  kept_clear (slot);
  *slot = kept;
}

static void
keep_build (GbBinaries *self, GbBuild *build, int root)
{
  Entry *entry = g_hash_table_lookup (self->entries, build->identity);

  if (entry == NULL)
    {
      entry = g_new0 (Entry, 1);
      g_hash_table_insert (self->entries, g_strdup (build->identity), entry);
    }
  if (root >= 0)
    gb_build_complete (build, &(GbBuildSearch){ root });
  for (guint i = 0; i < GB_BUILD_N_PARTS; i++)
    {
      const GbElfFile *file = build->parts[i];

      if (file != NULL && (i == GB_BUILD_PROGRAM || !is_same_file (file->fd, file->path)))
        keep_part (self, &entry->parts[i], file);
    }
}

static gsize
parse_identity (const char *hex, guint8 *bytes)
{
  gsize length = hex != NULL ? strlen (hex) / 2 : 0;

  if (length > GB_IDENTITY_SIZE)
    return 0;
  for (gsize i = 0; i < length; i++)
    bytes[i] = g_ascii_xdigit_value (hex[2 * i]) << 4 | g_ascii_xdigit_value (hex[2 * i + 1]);
  return length;
}

gsize
gb_binaries_keep (GbBinaries *self, int fd, const char *path, int root,
                  guint8 identity[GB_IDENTITY_SIZE])
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);
  g_auto (GbBuild) build = { path };
  g_autofree char *facts = NULL;
  g_autofree char *resolved = NULL;
  struct stat file;

  if (fstat (fd, &file) != 0 || !S_ISREG (file.st_mode))
    return 0;
  facts = g_strdup_printf ("%jx %jx %jx %jx %lx", (uintmax_t) file.st_dev, (uintmax_t) file.st_ino,
                           (uintmax_t) file.st_size, (uintmax_t) file.st_ctim.tv_sec,
                           file.st_ctim.tv_nsec);
  if ((build.identity = g_hash_table_lookup (self->identities, facts)) != NULL)
    return parse_identity (build.identity, identity);

  /* Debug files lie beside the file, not beside a link to it. */
  if (is_same_file (fd, path))
    resolved = realpath (path, NULL);
  build.parts[GB_BUILD_PROGRAM] =
      gb_elf_file_new (fcntl (fd, F_DUPFD_CLOEXEC, 3), resolved ? resolved : path);
  if (build.parts[GB_BUILD_PROGRAM] == NULL
      || (build.identity = gb_elf_file_get_identity (build.parts[GB_BUILD_PROGRAM])) == NULL)
    return 0;
  keep_build (self, &build, root);
  if (g_get_real_time () - (gint64) file.st_ctim.tv_sec * G_USEC_PER_SEC > SETTLED_AGE)
    g_hash_table_insert (self->identities, g_steal_pointer (&facts), g_strdup (build.identity));
  return parse_identity (build.identity, identity);
}

typedef struct
{
  void *start;
  gsize size;
} Mapping;

static void
unmap (gpointer data)
{
  Mapping *mapping = data;

  munmap (mapping->start, mapping->size);
  g_free (mapping);
}

static GbElfFile *
open_kept (GbBinaries *self, const Kept *kept)
{
  g_autoptr (GBytes) bytes = NULL;
  Mapping mapping = { NULL, kept->size };

  if (kept->path == NULL)
    return NULL;
  if (kept->fd >= 0)
    return gb_elf_file_new (fcntl (kept->fd, F_DUPFD_CLOEXEC, 3), kept->path);
  mapping.start =
      mmap (NULL, kept->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, self->spool, kept->offset);
  if (mapping.start == MAP_FAILED)
    return NULL;
  bytes = g_bytes_new_with_free_func (mapping.start, mapping.size, unmap,
                                      g_memdup2 (&mapping, sizeof mapping));
  return gb_elf_file_new_in_memory (bytes, kept->path);
}

static GbElfFile *
open_part (GbBinaries *self, const char *identity, GbBuildPart part)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);
  const Entry *entry = g_hash_table_lookup (self->entries, identity);

  return entry != NULL ? open_kept (self, &entry->parts[part]) : NULL;
}

void
gb_binaries_lend (GbBinaries *self, GbBuild *build)
{
  for (guint i = 0; build->identity != NULL && i < GB_BUILD_N_PARTS; i++)
    {
      GbElfFile **file = &build->parts[i];

      if (*file == NULL)
        *file = self != NULL ? open_part (self, build->identity, i)
                             : gb_binary_cache_open (build->identity, i, build->path);

      /* One that was held may have been rewritten. */
      if (i == GB_BUILD_PROGRAM && *file != NULL
          && g_strcmp0 (gb_elf_file_get_identity (*file), build->identity) != 0)
        g_clear_pointer (file, gb_elf_file_free);
    }
}

static gboolean
is_still_there (GbElfFile *file)
{
  g_autoptr (GbElfFile) found = gb_elf_file_open (GB_OUR_ROOT, file->path, NULL);

  return found != NULL
         && g_strcmp0 (gb_elf_file_get_identity (found), gb_elf_file_get_identity (file)) == 0
         && gb_elf_file_has_dwarf (found) >= gb_elf_file_has_dwarf (file);
}

void
gb_binaries_save (GbBinaries *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);
  gint64 start = g_get_real_time ();
  gpointer identity, entry;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, self->entries);
  while (g_hash_table_iter_next (&iter, &identity, &entry))
    for (guint i = 0; i < GB_BUILD_N_PARTS; i++)
      {
        g_autoptr (GbElfFile) file = open_kept (self, &((Entry *) entry)->parts[i]);

        if (file != NULL && !is_still_there (file))
          gb_binary_cache_add (identity, i, file);
      }
  gb_binary_cache_trim (start);
}
