#include "boot/boot.h"

#include "base/util.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t wf_boot_host_id(void)
{
    char name[HOST_NAME_MAX + 1] = "", boot[40] = "";
    struct stat network = {0};
    uid_t user = geteuid();
    uint64_t id = WF_HASH_SEED;
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

    if (file >= 0) {
        if (read(file, boot, sizeof boot) < 0)
            boot[0] = '\0';
        close(file);
    }
    gethostname(name, sizeof name - 1);
    stat("/proc/self/ns/net", &network);
    id = wf_hash(id, name, strlen(name));
    id = wf_hash(id, boot, sizeof boot);
    id = wf_hash(id, &network.st_ino, sizeof network.st_ino);
    id = wf_hash(id, &user, sizeof user);
    return id ? id : 1;
}
