/* gb-code-writer.c: writes through /proc/self/mem, which works under MemoryDenyWriteExecute, or by
 * mprotect(), which works where there is no /proc or the kernel restricts it. */
#include "preload/hooks/gb-code-writer.h"

#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"

#include <fcntl.h>
#include <sys/mman.h>

GbCodeWriter
gb_code_writer_open (void)
{
  return (GbCodeWriter){ gb_open ("/proc/thread-self/mem", O_RDWR) };
}

void
gb_code_writer_close (GbCodeWriter *self)
{
  if (self->fd >= 0)
    gb_syscall (SYS_close, self->fd);
  self->fd = -1;
}

bool
gb_code_writer_write (GbCodeWriter *self, uintptr_t address, const void *bytes, size_t length,
                      int protection)
{
  uintptr_t page = address & -gb_startup.page_size;

  if (!(protection & PROT_WRITE) && self->fd >= 0
      && gb_syscall (SYS_pwrite64, self->fd, (long) bytes, length, address) == (long) length)
    return true;
  if (!(protection & PROT_WRITE)
      && gb_syscall (SYS_mprotect, page, address + length - page, protection | PROT_WRITE) != 0)
    return false;
  memcpy ((void *) address, bytes, length);
  if (!(protection & PROT_WRITE))
    gb_syscall (SYS_mprotect, page, address + length - page, protection);
  return true;
}
