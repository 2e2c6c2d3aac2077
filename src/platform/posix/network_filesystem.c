#include "platform/network_filesystem.h"

#include "platform/filesystem.h"

#include <libgen.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Not in <linux/magic.h>. */
enum { GFS2_MAGIC = 0x01161970, LUSTRE_MAGIC = 0x0bd00bd0, VIRTUALBOX_MAGIC = 0x786f4256 };

/* FUSE also serves local disks, such as NTFS, so only the mount's subtype tells them apart. */
static bool is_network_fuse_mount(const char *path) {
    /* The type follows the separator " - " in a line of mountinfo. */
    static const char *const network_types[] = {
        " - fuse.sshfs ",      " - fuse.glusterfs ", " - fuse.rclone ",      " - fuse.s3fs ",
        " - fuse.gvfsd-fuse ", " - fuse.ceph-fuse ", " - fuse.vmhgfs-fuse ", NULL};
    struct stat file_status;
    FILE *mounts = stat(path, &file_status) == 0 ? fopen("/proc/self/mountinfo", "re") : NULL;
    if (!mounts)
        return false;
    char device[32];
    snprintf(device, sizeof device, " %u:%u /", major(file_status.st_dev),
             minor(file_status.st_dev));
    char *line = NULL;
    size_t capacity = 0;
    bool is_network = false;
    while (!is_network && getline(&line, &capacity, mounts) > 0)
        for (const char *const *type = network_types; *type && strstr(line, device); type++)
            is_network |= strstr(line, *type) != NULL;
    free(line);
    fclose(mounts);
    return is_network;
}

bool lw_is_on_network_filesystem(const char *path) {
    static const uint32_t network_types[] = {
        NFS_SUPER_MAGIC,   SMB_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC, V9FS_MAGIC,
        AFS_SUPER_MAGIC,   AFS_FS_MAGIC,    CEPH_SUPER_MAGIC, CODA_SUPER_MAGIC, GFS2_MAGIC,
        OCFS2_SUPER_MAGIC, LUSTRE_MAGIC,    VIRTUALBOX_MAGIC};
    char path_copy[LW_PATH_BUFFER_SIZE];
    snprintf(path_copy, sizeof path_copy, "%s", path);
    if (access(path, F_OK) != 0)
        path = dirname(path_copy);
    struct statfs filesystem;
    if (statfs(path, &filesystem) != 0)
        return false;
    for (size_t i = 0; i < sizeof network_types / sizeof *network_types; i++)
        if ((uint32_t)filesystem.f_type == network_types[i])
            return true;
    return filesystem.f_type == FUSE_SUPER_MAGIC && is_network_fuse_mount(path);
}
