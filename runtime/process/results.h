// Results that the C library would keep in memory of its own. The program gets copies in the saved
// heap, so that a pointer to one can be kept across a head.
#ifndef RESIL_PROCESS_RESULTS_H
#define RESIL_PROCESS_RESULTS_H

// A copy of `text` that is never freed, and is the same for equal texts. In set-up, which every
// process runs by itself, `text` itself.
char *results_lasting_text(const char *text);

void results_forget(void);
// The same in set-up too.
char *results_saved_text(const char *text);

#endif
