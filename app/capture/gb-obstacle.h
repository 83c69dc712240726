/* gb-obstacle.h: why the recorder cannot enter a program, as far as its file tells.
 *
 * The launcher asks about the typed command, and the library about each exec.  The latter may run
 * on the small stack of a child of vfork(), and has system calls but no C library.
 */
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* These numbers are stored in captures. */
typedef enum
{
  GB_OBSTACLE_NONE,
  GB_OBSTACLE_STATIC,
  GB_OBSTACLE_32_BIT,
  GB_OBSTACLE_OTHER_LIBC,
  GB_OBSTACLE_PRIVILEGED, /* unless the file system or the process forbids gaining privileges */
  GB_OBSTACLE_OTHER_USER,
  GB_OBSTACLE_OTHER_ROOT,
  GB_OBSTACLE_SANDBOX,
  GB_OBSTACLE_ENVIRONMENT, /* too large to add to */
  GB_OBSTACLE_STATIC_GO,
  GB_OBSTACLE_NO_PROGRAM, /* the loader only looks at it, as for ldd, so nothing is missed */
  GB_N_OBSTACLES
} GbObstacle;

/* Failure is negative. */
typedef long (*GbSystemCallFunc) (long number, const long arguments[6]);

#define GB_OBSTACLE_HEAD 256 /* as much of a script as the kernel reads */

static inline bool
gb_path_names_glibc_loader (const char *path)
{
  const char *name = path;

  for (; *path != '\0'; path++)
    name = *path == '/' ? path + 1 : name;
  return strncmp (name, "ld", 2) == 0 && strstr (name, ".so") != NULL
         && strncmp (name, "ld-musl", 7) != 0 && strncmp (name, "ld64-uClibc", 11) != 0;
}

/* Go's linker puts its build id first in a segment of notes. */
static inline GbObstacle
gb_obstacle_of_static (GbSystemCallFunc call, long fd, const Elf64_Ehdr *header)
{
  Elf64_Phdr segment;
  char name[4];

  for (unsigned i = 0; i < header->e_phnum; i++)
    if (call (SYS_pread64, (const long[6]){ fd, (long) &segment, sizeof segment,
                                            header->e_phoff + i * sizeof segment })
            == sizeof segment
        && segment.p_type == PT_NOTE
        && call (SYS_pread64, (const long[6]){ fd, (long) name, sizeof name,
                                               segment.p_offset + sizeof (Elf64_Nhdr) })
               == sizeof name
        && memcmp (name, "Go\0", sizeof name) == 0)
      return GB_OBSTACLE_STATIC_GO;
  return GB_OBSTACLE_STATIC;
}

static inline GbObstacle
gb_obstacle_of_elf (GbSystemCallFunc call, long fd, const Elf64_Ehdr *header, const char *path)
{
  char loader[GB_OBSTACLE_HEAD] = "";
  Elf64_Phdr segment = { 0 };

  if (header->e_ident[EI_CLASS] != ELFCLASS64)
    return GB_OBSTACLE_32_BIT;
  for (unsigned i = 0; i < header->e_phnum && segment.p_type != PT_INTERP; i++)
    if (call (SYS_pread64, (const long[6]){ fd, (long) &segment, sizeof segment,
                                            header->e_phoff + i * sizeof segment })
        != sizeof segment)
      return GB_OBSTACLE_NONE;
  if (segment.p_type != PT_INTERP)
    return header->e_type == ET_DYN && gb_path_names_glibc_loader (path)
               ? GB_OBSTACLE_NONE
               : gb_obstacle_of_static (call, fd, header);
  call (SYS_pread64, (const long[6]){ fd, (long) loader, sizeof loader - 1, segment.p_offset });
  return strstr (loader, "musl") != NULL || strstr (loader, "uClibc") != NULL
             ? GB_OBSTACLE_OTHER_LIBC
             : GB_OBSTACLE_NONE;
}

static inline bool
gb_file_grants_privileges (GbSystemCallFunc call, long fd, const struct stat *status)
{
  const long none[6] = { 0 };

  return ((status->st_mode & S_ISUID) && status->st_uid != call (SYS_getuid, none))
         || ((status->st_mode & S_ISGID) && status->st_gid != call (SYS_getgid, none))
         || (fd >= 0
             && call (SYS_fgetxattr, (const long[6]){ fd, (long) "security.capability" }) > 0
             && call (SYS_getuid, none) != 0);
}

/* Looks at @path, from the folder @at, or at the interpreter that it names. */
static inline GbObstacle
gb_obstacle_find (GbSystemCallFunc call, int at, const char *path)
{
  GbObstacle obstacle = GB_OBSTACLE_NONE;
  char interpreter[GB_OBSTACLE_HEAD];

  for (int depth = 0; depth < 5 && path != NULL; depth++, at = AT_FDCWD)
    {
      union
      {
        Elf64_Ehdr elf;
        char text[GB_OBSTACLE_HEAD + 1];
      } head = { .text = "" };
      struct stat status;
      long fd;

      if (call (SYS_newfstatat, (const long[6]){ at, (long) path, (long) &status }) != 0
          || !S_ISREG (status.st_mode))
        break;
      fd = call (SYS_openat, (const long[6]){ at, (long) path, O_RDONLY | O_CLOEXEC });
      if (fd >= 0)
        call (SYS_pread64, (const long[6]){ fd, (long) head.text, GB_OBSTACLE_HEAD, 0 });
      if (memcmp (head.text, ELFMAG, SELFMAG) == 0)
        obstacle = gb_obstacle_of_elf (call, fd, &head.elf, path);
      path = NULL;
      if (head.text[0] == '#' && head.text[1] == '!')
        {
          const char *word = head.text + 2 + strspn (head.text + 2, " \t");
          size_t length = strcspn (word, " \t\n");

          interpreter[length] = '\0';
          path = memcpy (interpreter, word, length);
        }
      else if (obstacle == GB_OBSTACLE_NONE && gb_file_grants_privileges (call, fd, &status))
        obstacle = GB_OBSTACLE_PRIVILEGED;
      if (fd >= 0)
        call (SYS_close, (const long[6]){ fd });
    }
  return obstacle;
}
