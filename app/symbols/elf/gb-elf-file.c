/* gb-elf-file.c: an open ELF file, and what tells it from every other build.
 *
 * A fingerprint is stored in traces, so its form is fixed: the word "contents", the file's CRC-64
 * and its size.  It covers the whole file, because builds that differ only in their names have the
 * same code.
 */
#include "symbols/elf/gb-elf-file.h"

#include "base/io/gb-fd.h"
#include "symbols/gb-files.h"
#include "symbols/gb-unpack.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FINGERPRINT_PREFIX "636f6e74656e7473"
#define READ_SIZE (1 << 18)
#define COMPRESSION_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define RATIO_LIMIT 4096

static char *
format_build_id (const guint8 *bytes, gssize length)
{
  GString *text;

  if (length <= 0)
    return NULL;
  text = g_string_new (NULL);
  for (gssize i = 0; i < length; i++)
    g_string_append_printf (text, "%02x", bytes[i]);
  return g_string_free (text, FALSE);
}

static Elf_Data *
read_section (GbElfFile *self, const char *name)
{
  Elf_Scn *section = gb_elf_file_find_section (self, name);
  Elf_Data *data = section ? elf_rawdata (section, NULL) : NULL;

  return data != NULL && data->d_buf != NULL ? data : NULL;
}

/* .debug_sup: a 16-bit version, whether this is the supplementary file, that file's name, and its
 * checksum after a length. */
static const char *
read_supplement (GbElfFile *self, gboolean is_supplement, char **checksum)
{
  Elf_Data *data = read_section (self, ".debug_sup");
  const guint8 *bytes = data ? data->d_buf : NULL;
  const guint8 *end = data && data->d_size > 4 ? memchr (bytes + 3, 0, data->d_size - 4) : NULL;

  if (end == NULL || bytes[2] != is_supplement || end[1] > bytes + data->d_size - (end + 2))
    return NULL;
  *checksum = format_build_id (end + 2, end[1]);
  return (const char *) bytes + 3;
}

static GbElfFile *
file_new (int fd, GBytes *bytes, const char *path)
{
  g_autoptr (GbElfFile) self = g_new0 (GbElfFile, 1);
  const void *id = NULL;
  gssize length;

  elf_version (EV_CURRENT);
  self->fd = fd;
  self->path = g_strdup (path);
  if (bytes != NULL)
    {
      self->bytes = g_bytes_ref (bytes);
      self->elf = elf_memory ((char *) g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
    }
  else
    self->elf = elf_begin (fd, ELF_C_READ_MMAP, NULL);
  if (elf_kind (self->elf) != ELF_K_ELF)
    return NULL;

  length = dwelf_elf_gnu_build_id (self->elf, &id);
  self->build_id = format_build_id (id, length);
  if (self->build_id == NULL)
    read_supplement (self, TRUE, &self->build_id);
  return g_steal_pointer (&self);
}

GbElfFile *
gb_elf_file_new (int fd, const char *path)
{
  return fd >= 0 ? file_new (fd, NULL, path) : NULL;
}

GbElfFile *
gb_elf_file_new_in_memory (GBytes *bytes, const char *path)
{
  return file_new (-1, bytes, path);
}

GbElfFile *
gb_elf_file_open (int root, const char *path, GError **error)
{
  int fd =
      root == GB_OUR_ROOT ? gb_open_regular (path, error) : gb_open_in_root (root, path, error);
  g_autofree char *resolved = fd >= 0 && root == GB_OUR_ROOT ? realpath (path, NULL) : NULL;
  GbElfFile *self = gb_elf_file_new (fd, resolved ? resolved : path);

  if (fd >= 0 && self == NULL)
    gb_fail (error, GB_ERROR_FORMAT, _ ("It is not an ELF file"));
  return self;
}

void
gb_elf_file_free (GbElfFile *self)
{
  g_clear_pointer (&self->elf, elf_end);
  g_clear_pointer (&self->bytes, g_bytes_unref);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->path);
  g_free (self->build_id);
  g_free (self->fingerprint);
  g_free (self);
}

static char *
take_fingerprint (GbElfFile *self)
{
  g_autofree guint8 *buffer = g_malloc (READ_SIZE);
  guint64 sum = 0, size = 0;
  gsize n = READ_SIZE;

  if (self->bytes != NULL)
    {
      size = g_bytes_get_size (self->bytes);
      sum = lzma_crc64 (g_bytes_get_data (self->bytes, NULL), size, 0);
    }
  /* Read, not mapped: a file that is cut meanwhile would raise SIGBUS. */
  for (; self->bytes == NULL && n == READ_SIZE; size += n)
    {
      n = gb_read_at (self->fd, size, buffer, READ_SIZE);
      if (n < READ_SIZE && errno != 0)
        return NULL;
      sum = lzma_crc64 (buffer, n, sum);
    }
  return g_strdup_printf (FINGERPRINT_PREFIX "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
                          sum, size);
}

const char *
gb_elf_file_get_identity (GbElfFile *self)
{
  if (self->build_id == NULL && self->fingerprint == NULL)
    self->fingerprint = take_fingerprint (self);
  return self->build_id ? self->build_id : self->fingerprint;
}

gboolean
gb_identity_is_fingerprint (const char *identity)
{
  return identity != NULL && g_str_has_prefix (identity, FINGERPRINT_PREFIX);
}

/* gcc writes type units in sections of their own, before the one that has the functions. */
Elf_Scn *
gb_elf_file_find_section (GbElfFile *self, const char *name)
{
  Elf_Scn *last = NULL;
  size_t names;

  if (elf_getshdrstrndx (self->elf, &names) != 0)
    return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn (self->elf, section)) != NULL;)
    {
      GElf_Shdr header;

      if (gelf_getshdr (section, &header) != NULL && header.sh_type != SHT_NOBITS
          && g_strcmp0 (elf_strptr (self->elf, names, header.sh_name), name) == 0)
        last = section;
    }
  return last;
}

static GBytes *
unpack (const Elf_Data *data, gsize header_size, guint compression, guint64 size)
{
  g_autofree void *out = NULL;

  if (data->d_size < header_size || size / RATIO_LIMIT > data->d_size
      || (out = g_try_malloc (size)) == NULL
      || !gb_unpack_block (compression == COMPRESSION_ZSTD ? GB_BLOCK_ZSTD : GB_BLOCK_ZLIB,
                           (const char *) data->d_buf + header_size, data->d_size - header_size,
                           out, size))
    return NULL;
  return g_bytes_new_take (g_steal_pointer (&out), size);
}

/* The older way: ".zdebug_info" starts with "ZLIB" and its size, the high byte first. */
static GBytes *
unpack_renamed (GbElfFile *self, const char *name)
{
  g_autofree char *renamed = g_strconcat (".z", name + 1, NULL);
  Elf_Data *data = read_section (self, renamed);
  guint64 size;

  if (data == NULL || data->d_size < 4 + sizeof size)
    return NULL;
  memcpy (&size, (const char *) data->d_buf + 4, sizeof size);
  return unpack (data, 4 + sizeof size, ELFCOMPRESS_ZLIB, GUINT64_FROM_BE (size));
}

GBytes *
gb_elf_file_unpack_section (GbElfFile *self, const char *name)
{
  Elf_Data *data = read_section (self, name);
  GElf_Chdr packing;

  if (data == NULL)
    return unpack_renamed (self, name);
  if (gelf_getchdr (gb_elf_file_find_section (self, name), &packing) == NULL)
    return g_bytes_new_static (data->d_buf, data->d_size);
  return unpack (
      data, gelf_getclass (self->elf) == ELFCLASS64 ? sizeof (Elf64_Chdr) : sizeof (Elf32_Chdr),
      packing.ch_type, packing.ch_size);
}

gboolean
gb_elf_file_has_dwarf (GbElfFile *self)
{
  return gb_elf_file_find_section (self, ".debug_info")
         || gb_elf_file_find_section (self, ".zdebug_info");
}

const char *
gb_elf_file_get_shared_link (GbElfFile *self, char **build_id)
{
  Elf_Data *data = read_section (self, ".gnu_debugaltlink");
  const guint8 *end = data ? memchr (data->d_buf, 0, data->d_size) : NULL;

  if (end == NULL)
    return read_supplement (self, FALSE, build_id);
  *build_id = format_build_id (end + 1, (const guint8 *) data->d_buf + data->d_size - (end + 1));
  return data->d_buf;
}

GbElfFile *
gb_elf_file_open_mini_debug (GbElfFile *self)
{
  Elf_Data *data = read_section (self, ".gnu_debugdata");
  g_autoptr (GBytes) packed = NULL;
  g_autoptr (GBytes) mapped = NULL;
  g_autoptr (GBytes) writable = NULL;

  if (data == NULL)
    return NULL;
  packed = g_bytes_new_static (data->d_buf, data->d_size);
  mapped = gb_unpack_xz (packed, NULL);
  if (mapped == NULL)
    return NULL;
  writable = g_bytes_new (g_bytes_get_data (mapped, NULL), g_bytes_get_size (mapped));
  return gb_elf_file_new_in_memory (writable, NULL);
}
