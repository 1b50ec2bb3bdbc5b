// The bindings for Fortran whose values and callbacks differ from C's. They serve every MPI.
#include "entry/fortran_bindings.h"
#include "mpi/fortran.h"
#include "state/heap.h"

BINDING(mpi_op_create)(MPI_User_function *function, const MPI_Fint *commutes, MPI_Fint *number,
                       MPI_Fint *ierror) {
    MPI_Op op;
    set_ierror(ierror, MPI_Op_create(function, *commutes, &op));
    fortran_adopt_op(op);
    *number = MPI_Op_c2f(op);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make definitions
#define CREATE_ERRHANDLER(binding, Kind, kind)                                                     \
    BINDING(binding)(MPI_##Kind##_errhandler_function * function, MPI_Fint * number,               \
                     MPI_Fint * ierror) {                                                          \
        MPI_Errhandler handler;                                                                    \
        set_ierror(ierror, MPI_##Kind##_create_errhandler(function, &handler));                    \
        fortran_adopt_errhandler(handler, kind);                                                   \
        *number = MPI_Errhandler_c2f(handler);                                                     \
    }
CREATE_ERRHANDLER(mpi_comm_create_errhandler, Comm, FORTRAN_COMM)
CREATE_ERRHANDLER(mpi_errhandler_create, Comm, FORTRAN_COMM)
CREATE_ERRHANDLER(mpi_file_create_errhandler, File, FORTRAN_FILE)
CREATE_ERRHANDLER(mpi_win_create_errhandler, Win, FORTRAN_WINDOW)

// The context of a key that Fortran has made. It is in the saved heap, and stays.
struct fortran_key {
    void (*copy)(MPI_Fint *object, MPI_Fint *key, MPI_Aint *extra, MPI_Aint *value, MPI_Aint *copy,
                 MPI_Fint *is_kept, MPI_Fint *error);
    void (*delete)(MPI_Fint *object, MPI_Fint *key, MPI_Aint *value, MPI_Aint *extra,
                   MPI_Fint *error);
    MPI_Aint extra;
};

// MPI 1 has default integers where the later calls have addresses. A callback for those reads and
// writes the lower half, which comes first.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "one callback serves both widths");

#define KEY_CALLBACKS(Kind, Handle)                                                                \
    static int copy_of_##Kind(Handle object, int key, void *context, void *value, void *copy,      \
                              int *is_kept) {                                                      \
        struct fortran_key *own = context;                                                         \
        MPI_Fint error = MPI_SUCCESS;                                                              \
        own->copy(&(MPI_Fint){MPI_##Kind##_c2f(object)}, &key, &own->extra,                        \
                  &(MPI_Aint){(MPI_Aint)value}, copy, is_kept, &error);                            \
        return error;                                                                              \
    }                                                                                              \
    static int delete_of_##Kind(Handle object, int key, void *value, void *context) {              \
        struct fortran_key *own = context;                                                         \
        MPI_Fint error = MPI_SUCCESS;                                                              \
        own->delete(&(MPI_Fint){MPI_##Kind##_c2f(object)}, &key, &(MPI_Aint){(MPI_Aint)value},     \
                    &own->extra, &error);                                                          \
        return error;                                                                              \
    }
KEY_CALLBACKS(Comm, MPI_Comm)
KEY_CALLBACKS(Type, MPI_Datatype)
KEY_CALLBACKS(Win, MPI_Win)

static struct fortran_key *make_key(struct fortran_key fields) {
    struct fortran_key *key = HEAP_NEW(struct fortran_key, extra, 0);
    *key = fields;
    return key;
}

// MPICH numbers a predefined key one higher in Fortran.
static int key_in_c(MPI_Fint key) {
#ifdef OPEN_MPI
    return key;
#else
    return key > MPI_TAG_UB && key % 2 == 0 ? key - 1 : key;
#endif
}

// C gets a pointer to a predefined attribute, and Fortran its value.
static MPI_Aint value_in_fortran(int key, void *value) {
    static const int integers[] = {MPI_TAG_UB,          MPI_HOST,          MPI_IO,
                                   MPI_WTIME_IS_GLOBAL, MPI_UNIVERSE_SIZE, MPI_LASTUSEDCODE,
                                   MPI_APPNUM,          MPI_WIN_DISP_UNIT, MPI_WIN_CREATE_FLAVOR,
                                   MPI_WIN_MODEL};
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++)
        if (key == integers[i])
            return *(int *)value;
    return key == MPI_WIN_SIZE ? *(MPI_Aint *)value : (MPI_Aint)value;
}

#define ATTRIBUTE_CALLS(Kind, Value, create, set, get)                                             \
    BINDING(create)(void *copy, void *delete, MPI_Fint *key, const Value *extra,                   \
                    MPI_Fint *ierror) {                                                            \
        set_ierror(ierror, MPI_##Kind##_create_keyval(                                             \
                               copy_of_##Kind, delete_of_##Kind, key,                              \
                               make_key((struct fortran_key){copy, delete, *extra})));             \
    }                                                                                              \
    BINDING(set)(const MPI_Fint *object, const MPI_Fint *key, const Value *value,                  \
                 MPI_Fint *ierror) {                                                               \
        set_ierror(ierror, MPI_##Kind##_set_attr(MPI_##Kind##_f2c(*object), *key,                  \
                                                 (void *)(MPI_Aint) * value));                     \
    }                                                                                              \
    BINDING(get)(const MPI_Fint *object, const MPI_Fint *key, Value *value, MPI_Fint *is_found,    \
                 MPI_Fint *ierror) {                                                               \
        void *found = NULL;                                                                        \
        int error = MPI_##Kind##_get_attr(MPI_##Kind##_f2c(*object), key_in_c(*key),               \
                                          (void *)&found, is_found);                               \
        if (!error && *is_found)                                                                   \
            *value = (Value)value_in_fortran(key_in_c(*key), found);                               \
        set_ierror(ierror, error);                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

ATTRIBUTE_CALLS(Comm, MPI_Fint, mpi_keyval_create, mpi_attr_put, mpi_attr_get)
ATTRIBUTE_CALLS(Comm, MPI_Aint, mpi_comm_create_keyval, mpi_comm_set_attr, mpi_comm_get_attr)
ATTRIBUTE_CALLS(Type, MPI_Aint, mpi_type_create_keyval, mpi_type_set_attr, mpi_type_get_attr)
ATTRIBUTE_CALLS(Win, MPI_Aint, mpi_win_create_keyval, mpi_win_set_attr, mpi_win_get_attr)
