// libhfs on a disk in RAM: format it, fill it until its B-trees split, thin it out, and read it back.
#include "board.h"
#include <string.h>
#include <time.h>
#include "hfs.h"

static unsigned char disk[4096][HFS_BLOCKSZ];
static unsigned long position;

int os_open(void **device, const char *path, int mode) { return 0; }
int os_close(void **device) { return 0; }
int os_same(void **device, const char *path) { return 1; }
unsigned long os_seek(void **device, unsigned long block) { return position = block == -1ul ? COUNT(disk) : block; }

unsigned long os_read(void **device, void *to, unsigned long blocks) {
    memcpy(to, disk[position], blocks * HFS_BLOCKSZ);
    return position += blocks, blocks;
}

unsigned long os_write(void **device, const void *from, unsigned long blocks) {
    memcpy(disk[position], from, blocks * HFS_BLOCKSZ);
    return position += blocks, blocks;
}

static const char *name(int number) {
    static char text[] = ":logs:day ??";
    text[10] = 'a' + number % 26, text[11] = 'a' + number / 26;
    return text;
}

int main(void) {
    static char data[3000];
    for (size_t i = 0; i < sizeof data; i++) data[i] = i * 7 + i / 256;
    EXPECT(hfs_format("ram", 0, 0, "Card", 0, NULL) == 0);
    hfsvol *volume = hfs_mount("ram", 0, HFS_MODE_RDWR);
    EXPECT(volume && hfs_mkdir(volume, ":logs") == 0 && hfs_mkdir(volume, ":old") == 0);
    for (int i = 0; i < 100; i++) {
        hfsfile *file = hfs_create(volume, name(i), "TEXT", "DEMO");
        EXPECT(file && hfs_write(file, data, 30 * i) == 30u * i);
        EXPECT(hfs_truncate(file, 25 * i) == 0 && hfs_close(file) == 0);
    }
    for (int i = 0; i < 100; i++)
        if (i % 9) EXPECT(hfs_delete(volume, name(i)) == 0);
    EXPECT(hfs_rename(volume, name(99), ":old:last") == 0 && hfs_rmdir(volume, ":old") == -1);
    EXPECT(hfs_umount(volume) == 0 && (volume = hfs_mount("ram", 0, HFS_MODE_RDONLY)));
    hfsdirent entry;
    hfsdir *folder = hfs_opendir(volume, ":logs");
    while (hfs_readdir(folder, &entry) == 0) say_number(entry.name, entry.u.file.dsize);
    hfs_closedir(folder);
    hfsfile *file = hfs_open(volume, ":old:last");
    EXPECT(file && hfs_seek(file, 100, HFS_SEEK_SET) == 100);
    say_hash("last", data, hfs_read(file, data, sizeof data));
    hfsvolent summary;
    EXPECT(hfs_close(file) == 0 && hfs_vstat(volume, &summary) == 0);
    say_number("free", summary.freebytes);
    return hfs_umount(volume);
}
