int inotify_init1(int flags) {
    (void)flags;
    return -1;
}
