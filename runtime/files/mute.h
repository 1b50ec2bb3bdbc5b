// Keeps standard output and error from the user while set-up is replayed.
#ifndef RESIL_FILES_MUTE_H
#define RESIL_FILES_MUTE_H

// Flushes the standard streams of C and C++, unless the program has sent them to files.
void mute_flush(void);
// Either may be called when it is already so.
void mute_begin(void);
void mute_end(void);
// What the program's descriptors of that standard stream lead to now.
int mute_target(int origin);
// Before the job ends in a replay: shows the last lines that were kept back.
void mute_show_last_words(void);

#endif
