// Drops standard output and error while set-up is replayed.
#ifndef RESIL_RECOVER_MUTE_H
#define RESIL_RECOVER_MUTE_H

// Flushes the standard streams of C and C++.
void mute_flush(void);
// Either may be called when it is already so.
void mute_begin(void);
void mute_end(void);

#endif
