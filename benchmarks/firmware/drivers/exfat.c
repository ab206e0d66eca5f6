// libexfat and its mkfs on a card in RAM: format it, write scattered files, rename and remove some, and read them back.
#include "board.h"
#include "exfat.h"
#include <stdarg.h>
#include <string.h>

int mkfs_main(int count, char **words);
#undef main

static char card[4 << 20];
static off_t position;

int open(const char *path, int flags, ...) { return 3; }
int close(int file) { return 0; }
int fcntl(int file, int order, ...) { return 0; }
int fsync(int file) { return 0; }
int fstat(int file, struct stat *status) { return status->st_mode = S_IFBLK, 0; }
int isatty(int file) { return 1; }
uid_t geteuid(void) { return 0; }
gid_t getegid(void) { return 0; }
void vsyslog(int level, const char *format, va_list arguments) {}
off_t lseek(int file, off_t at, int whence) { return position = at + (whence == SEEK_END ? sizeof card : 0); }
ssize_t pread(int file, void *to, size_t count, off_t at) { return memcpy(to, card + at, count), count; }
ssize_t pwrite(int file, const void *from, size_t count, off_t at) { return memcpy(card + at, from, count), count; }

ssize_t write(int file, const void *from, size_t count) {
    position += count;
    return pwrite(file, from, count, position - count);
}

static struct exfat volume;
static char data[3000];

static const char *name(int number) {
    static char text[] = "/logs/?? temp\xc3\xa9rature of the boiler.csv";
    text[6] = 'a' + number % 26, text[7] = 'a' + number / 26;
    return text;
}

static struct exfat_node *find(const char *path) {
    struct exfat_node *node;
    EXPECT(exfat_lookup(&volume, &node, path) == 0);
    return node;
}

static void release(struct exfat_node *node) {
    EXPECT(exfat_flush_node(&volume, node) == 0);
    exfat_put_node(&volume, node);
}

int main(void) {
    for (size_t i = 0; i < sizeof data; i++) data[i] = i * 7 + i / 256;
    EXPECT(mkfs_main(4, (char *[]){"mkfs", "-n", "Card", "card", NULL}) == 0);
    EXPECT(exfat_mount(&volume, "card", "noatime,umask=022") == 0 && exfat_mkdir(&volume, "/logs") == 0);
    for (int i = 0; i < 120; i++) {
        EXPECT(i >= 40 || exfat_mknod(&volume, name(i)) == 0);
        struct exfat_node *file = find(name(i % 40));
        EXPECT(exfat_generic_pwrite(&volume, file, data, 25 * i, file->size) == 25 * i);
        EXPECT(exfat_truncate(&volume, file, file->size * 7 / 8, true) == 0);
        release(file);
    }
    for (int i = 0; i < 40; i++) {
        if (i % 6 == 0) continue;
        struct exfat_node *file = find(name(i));
        EXPECT(exfat_unlink(&volume, file) == 0);
        exfat_put_node(&volume, file);
        EXPECT(exfat_cleanup_node(&volume, file) == 0);
    }
    EXPECT(exfat_rename(&volume, name(36), "/LOGS/last") == 0 && exfat_set_label(&volume, "Boiler") == 0);
    exfat_unmount(&volume);
    EXPECT(exfat_mount(&volume, "card", "ro") == 0);
    struct exfat_iterator entries;
    struct exfat_node *folder = find("/logs");
    EXPECT(exfat_opendir(&volume, folder, &entries) == 0);
    for (struct exfat_node *file; (file = exfat_readdir(&entries)); release(file)) {
        char text[EXFAT_UTF8_NAME_BUFFER_MAX];
        exfat_get_name(file, text);
        say_hash(text, data, exfat_generic_pread(&volume, file, data, sizeof data, file->size / 2));
    }
    exfat_closedir(&volume, &entries);
    release(folder);
    say_number(exfat_get_label(&volume), exfat_count_free_clusters(&volume));
    exfat_unmount(&volume);
    say_hash("card", card, sizeof card);
    return exfat_errors;
}
