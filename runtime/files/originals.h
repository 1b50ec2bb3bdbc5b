// Large files that set-up reads are too big for its log. So the reader leaves a mark in a folder
// that all ranks share, and whoever is about to change a marked file first puts a copy there.
#ifndef RESIL_FILES_ORIGINALS_H
#define RESIL_FILES_ORIGINALS_H

#include <stdint.h>
#include <sys/stat.h>

#define ORIGINAL_PREFIX "input-"

// The folder is made when it is needed. Until this is called, nothing is marked.
void originals_use(const char *folder);

// Both take a path with no links in it. The first returns the number of what the file holds now.
uint64_t originals_mark(const char *path);
// Ends the job if the copy cannot be made.
void originals_preserve(const char *path, const struct stat *status);

// Opens that version: its copy if there is one, or else the file.
int originals_open(uint64_t version, const char *path);

#endif
