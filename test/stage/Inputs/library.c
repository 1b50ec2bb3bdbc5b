#ifdef NEEDS
const char *NEEDS(void);
#endif
#ifdef TLS_BYTES
__attribute__((tls_model("initial-exec"))) __thread char room[TLS_BYTES];
#endif

const char *NAME(void) {
#ifdef TLS_BYTES
    room[TLS_BYTES - 1]++;
#endif
#ifdef NEEDS
    return NEEDS();
#else
    return TEXT;
#endif
}
